<script lang="ts">
  import { page } from '$app/state';
  import { links } from '$lib/client/links.js';
  import { updateQuery } from '$lib/client/update-query.js';
  import { armLabel } from '$lib/domain/arms.js';
  import { checkedIn, columnsOf, describeFinding, findingsOf } from '$lib/domain/check-results.js';
  import { formatCount } from '$lib/domain/format.js';
  import type { Experiment } from '$lib/protocol/experiment.js';
  import Badge from '$lib/ui/Badge.svelte';
  import Button from '$lib/ui/Button.svelte';

  const FIRST_SHOWN = 5;
  const MORE_SHOWN = 50;

  let { experiment }: { experiment: Experiment } = $props();
  let shown = $state(FIRST_SHOWN);
  const columns = $derived(columnsOf(experiment));
  const column = $derived(
    columns.find((it) => it === page.url.searchParams.get('unpassed')) ??
      experiment.results.variants[0]?.arm ??
      'control',
  );
  const unpassed = $derived(
    experiment.results.sessions
      .map((session) => {
        const trials = session.trials.map((position) => experiment.trials[position]!);
        const example = trials.find((trial) => checkedIn(trial, column)?.passed === false) ?? trials[0]!;
        return { ...example, findings: findingsOf(experiment, trials, column) };
      })
      .filter(({ findings }) => findings.length > 0),
  );
  const repeats = $derived(column === 'original' ? 1 : experiment.repeats);
</script>

<div class="unpassed stack">
  <label class="row wrap">
    What did not pass in
    <select value={column} onchange={({ currentTarget }) => updateQuery({ unpassed: currentTarget.value })}>
      {#each columns as it (it)}<option value={it}>{armLabel(experiment.config, it)}</option>{/each}
    </select>
  </label>
  {#if unpassed.length > 0}
    <ul class="stack" aria-label="What did not pass">
      {#each unpassed.slice(0, shown) as trial (trial.sessionId)}
        {const name = $derived(trial.case?.id ?? trial.sessionId)}
        <li>
          {#if trial.runId}<a class="link" href={links.run(trial.runId)}><bdi>{name}</bdi></a>{:else}<bdi>
              {name}
            </bdi>{/if}
          {#if trial.case?.required}<Badge tone="warning">Required</Badge>{/if}
          {#each trial.findings as finding, index (index)}
            <p class="small muted" dir="auto">
              {describeFinding(finding)}{repeats > 1 ? ` (${finding.runs} of ${repeats} runs)` : ''}
            </p>
          {/each}
        </li>
      {/each}
    </ul>
    {#if unpassed.length > shown}
      <div class="row">
        <Button size="sm" onclick={() => (shown += MORE_SHOWN)}>
          Show more ({formatCount(unpassed.length - shown)})
        </Button>
      </div>
    {/if}
  {:else}
    <p class="small muted">No check failed or is unknown here.</p>
  {/if}
</div>

<style>
  .unpassed {
    --gap: var(--space-2);
    position: sticky;
    left: 0;
    padding: var(--space-3);
    border-top: 1px solid var(--border);
  }
  select {
    width: auto;
    max-width: 100%;
  }
  ul {
    margin: 0;
    padding: 0;
    list-style: none;
    overflow-wrap: anywhere;
  }
</style>
