<script lang="ts">
  import Chart from '$lib/ui/Chart.svelte';

  import { MEASURE_KINDS } from '$lib/domain/measure-kinds.js';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import { measuresAt } from '$lib/domain/run-totals.js';

  /** More bars than this are too thin to tell apart. */
  const MAX_BARS = 36;

  const openRun = getOpenRun();
  let key = $state('totalTokens');
  const kind = $derived(MEASURE_KINDS.find((kind) => kind.key === key)!);
  const turns = $derived([...openRun.run.script.keys()]);
  const series = $derived(
    openRun.columns.map((column) => ({
      label: openRun.titleOf(column),
      color: column,
      values: turns.map((turn) => measuresAt(openRun.run, column, turn)?.[kind.key] ?? null),
    })),
  );
</script>

<section class="stack">
  <div class="row">
    <h2 class="grow">By turn</h2>
    <select class="small" aria-label="Measure to chart" bind:value={key}>
      {#each MEASURE_KINDS as { key, label } (key)}<option value={key}>{label}</option>{/each}
    </select>
  </div>
  <Chart
    label="{kind.label} by turn"
    kind={turns.length * series.length > MAX_BARS ? 'lines' : 'bars'}
    height={170}
    x={turns.map((turn) => openRun.numberOf(turn))}
    {series}
    format={(value) => kind.format(value)}
    formatX={(number) => `Turn ${number}`}
  />
</section>
