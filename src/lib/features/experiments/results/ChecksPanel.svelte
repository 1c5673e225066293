<script lang="ts">
  import { armLabel } from '$lib/domain/arms.js';
  import { columnsOf, formatTally, passKRows, tallyChecks } from '$lib/domain/check-results.js';
  import { plural } from '$lib/domain/format.js';
  import AddChecks from '$lib/features/checks/AddChecks.svelte';
  import UnpassedChecks from '$lib/features/checks/UnpassedChecks.svelte';
  import type { Experiment } from '$lib/protocol/experiment.js';
  import Panel from './Panel.svelte';

  let { experiment }: { experiment: Experiment } = $props();
  const hasChecks = $derived(experiment.results.decidedBy === 'checks');
  const scoring = $derived(experiment.trials.filter((trial) => trial.scoring).length);
  const columns = $derived(columnsOf(experiment));
  const rows = $derived([
    ...tallyChecks(experiment).map(({ label, tallies }) => ({ label, cells: tallies.map(formatTally) })),
    ...passKRows(experiment),
  ]);
</script>

<Panel
  title="Checks"
  hint={hasChecks
    ? 'Runs that passed. pass^k is the chance that k runs of a session all pass every check.'
    : 'There are none. Those that you add are scored on the answers already given.'}
>
  {#snippet action()}
    <span class="small muted" role="status">{scoring > 0 ? `Scoring ${plural(scoring, 'run')}…` : ''}</span>
    {#if experiment.status !== 'running'}<AddChecks {experiment} />{/if}
  {/snippet}
  {#if hasChecks}
    <table class="table">
      <thead>
        <tr>
          <th><span class="sr-only">Check</span></th>
          {#each columns as column (column)}
            <th class="num arm" data-tone={column}><bdi>{armLabel(experiment.config, column)}</bdi></th>
          {/each}
        </tr>
      </thead>
      <tbody>
        {#each rows as { label, cells }, row (row)}
          <tr>
            <th scope="row" class="plain-text" dir="auto">{label}</th>
            {#each cells as cell, index (index)}<td class="num">{cell}</td>{/each}
          </tr>
        {/each}
      </tbody>
    </table>
    <UnpassedChecks {experiment} />
  {/if}
</Panel>

<style>
  thead .arm {
    max-width: 180px;
    color: var(--tone);
    white-space: normal;
  }
  tbody th {
    min-width: 120px;
  }
</style>
