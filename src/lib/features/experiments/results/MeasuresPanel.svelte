<script lang="ts">
  import { EXPERIMENT_MEASURES, formatInterval } from '$lib/domain/experiment-wording.js';
  import { formatShare } from '$lib/domain/format.js';
  import type { Experiment } from '$lib/protocol/experiment.js';
  import { formatDelta, UNKNOWN } from '$lib/ui/format.js';
  import IntervalMark from './IntervalMark.svelte';
  import Panel from './Panel.svelte';

  /** `variants` is how many the whole experiment has, if this is a view of one of them. */
  let { experiment, variants = 1 }: { experiment: Experiment; variants?: number } = $props();
  const { differences, noise } = $derived(experiment.results);
  const measures = $derived(
    EXPERIMENT_MEASURES.filter(({ key }) => key !== 'checks' || experiment.results.decidedBy === 'checks'),
  );
</script>

<Panel
  title="Variant against control"
  hint="Means for one session. An interval that crosses the line could be chance."
>
  <table class="table">
    <thead>
      <tr>
        <th><span class="sr-only">Measure</span></th>
        <th class="num arm wide-only" data-tone="control">Control</th>
        <th class="num arm wide-only" data-tone="variant">Variant</th>
        <th class="num">Difference</th>
        <th class="wide-only"><span class="sr-only">Interval, drawn</span></th>
        <th>95% interval{variants > 1 ? `, for all ${variants} at once` : ''}</th>
        {#if noise}<th class="num wide-only" title="How far two runs of control are apart, on average">
            Noise
          </th>{/if}
      </tr>
    </thead>
    <tbody>
      {#each measures as { key, label, format, moreIsBetter } (key)}
        {const difference = $derived(differences[key])}
        <tr>
          <th scope="row">{label}</th>
          {#if difference}
            <td class="num wide-only">{format(difference.control ?? 0)}</td>
            <td class="num wide-only">{format(difference.variant ?? 0)}</td>
            <td class="num"><strong>{formatDelta(difference.mean, format)}</strong></td>
            <td class="mark wide-only"><IntervalMark {difference} {moreIsBetter} /></td>
            <td class="bounds small muted">{formatInterval(difference, format)}</td>
          {:else}
            <td colspan="5" class="muted">{UNKNOWN}</td>
          {/if}
          {#if noise}
            {const floor = $derived(key === 'checks' ? null : noise[key])}
            <td class="num muted wide-only">{floor === null ? '' : format(floor)}</td>
          {/if}
        </tr>
      {/each}
    </tbody>
  </table>
  {#snippet footer()}
    <strong>Noise floor.</strong>
    {#if noise}
      Two runs of the control answered differently {formatShare(noise.answersDiffer)} of the time{#if noise.outcomesDiffer !== null},
        and disagreed on passing {formatShare(noise.outcomesDiffer)} of the time{/if}.
    {:else}
      Not known: it takes two finished repeats of a session.
    {/if}
  {/snippet}
</Panel>

<style>
  thead .arm {
    color: var(--tone);
  }
  tbody th {
    white-space: nowrap;
  }
  .bounds {
    font-variant-numeric: tabular-nums;
  }
  .mark {
    width: 16%;
    padding-right: 0;
  }
</style>
