<script lang="ts">
  import { EXPERIMENT_MEASURES } from '$lib/domain/experiment-wording.js';
  import type { VariantName } from '$lib/protocol/arm-names.js';
  import type { Experiment } from '$lib/protocol/experiment.js';
  import Button from '$lib/ui/Button.svelte';
  import { formatCount } from '$lib/ui/format.js';
  import Panel from './Panel.svelte';
  import SessionRow from './SessionRow.svelte';

  const PAGE_SIZE = 100;

  /** `arm` is given if `experiment` is a view of one of several variants. */
  let { experiment, arm }: { experiment: Experiment; arm?: VariantName } = $props();
  let shown = $state(PAGE_SIZE);
  const { sessions, differences } = $derived(experiment.results);
  const isAlone = $derived(experiment.results.variants.length === 0);
  const measures = $derived(EXPERIMENT_MEASURES.filter(({ key }) => differences[key]));
</script>

<Panel
  title="Sessions"
  hint="{isAlone ? 'Those that failed' : 'The worst for the variant'} come first. Each opens its review room."
>
  <table class="table hover">
    <thead>
      <tr>
        <th class="number num">#</th>
        <th>First message</th>
        <th class="outcome">{isAlone ? 'Checks' : 'Variant'}</th>
        {#each measures as { key, label } (key)}<th class="measure num wide-only">{label}</th>{/each}
        <th class="runs wide-only">Runs</th>
      </tr>
    </thead>
    <tbody>
      {#each sessions.slice(0, shown) as session, index (session.sessionId)}
        <SessionRow {experiment} {session} number={index + 1} {measures} {arm} />
      {/each}
    </tbody>
  </table>
</Panel>
{#if sessions.length > shown}
  <div>
    <Button onclick={() => (shown += PAGE_SIZE)}>
      Show more of the other {formatCount(sessions.length - shown)}
    </Button>
  </div>
{/if}

<style>
  table {
    table-layout: fixed;
  }
  .number {
    width: 52px;
  }
  .outcome {
    width: 92px;
  }
  .measure {
    width: clamp(80px, 9vw, 118px);
  }
  .runs {
    width: 14%;
  }
</style>
