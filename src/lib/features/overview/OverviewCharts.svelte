<script lang="ts">
  import { api } from '$lib/client/api.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import type { Overview } from '$lib/protocol/telemetry.js';
  import Chart from '$lib/ui/Chart.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { formatCost, formatCount, formatDuration, formatTokens } from '$lib/ui/format.js';
  import type { ChartSeries } from '$lib/ui/plot.js';
  import Spinner from '$lib/ui/Spinner.svelte';
  import ScoreCharts from '../scores/ScoreCharts.svelte';
  import { apiFilter } from '../session-list/filter.js';
  import type { SessionList } from '../session-list/session-list.svelte.js';
  import ModelTable from './ModelTable.svelte';
  import { byModel, draggedPeriod, stackedByModel, tokensOf, type Measure } from './series.js';

  interface Panel {
    title: string;
    measure: Measure;
    format: (value: number | null) => string;
    series: (overview: Overview, measure: Measure) => ChartSeries[];
  }

  const PERCENTILES = { p50: 'latencyP50', p95: 'latencyP95', p99: 'latencyP99' } as const;
  const LATENCY = 'Call latency';

  let { list }: { list: SessionList } = $props();
  let percentile = $state<keyof typeof PERCENTILES>('p95');

  const loaded = new Resource((signal) => api.get('/api/overview', apiFilter(list.params), signal))
    .refreshOn('sessions')
    .refreshOn('scores', () => list.dependsOnScores);
  const overview = $derived(loaded.value);

  // A session may use several models, so session counts cannot be stacked by model.
  const unstacked: Panel['series'] = ({ all }, measure) => [
    { label: 'sessions', color: 'series-5', values: all.buckets.map(measure) },
  ];

  const PANELS: Panel[] = [
    { title: 'Sessions', measure: (totals) => totals.sessions, format: formatCount, series: unstacked },
    { title: 'Model calls', measure: (totals) => totals.calls, format: formatCount, series: stackedByModel },
    {
      title: LATENCY,
      measure: (totals) => totals[PERCENTILES[percentile]],
      format: formatDuration,
      series: byModel,
    },
    { title: 'Tokens', measure: tokensOf, format: formatTokens, series: stackedByModel },
    { title: 'Cost', measure: (totals) => totals.cost, format: formatCost, series: stackedByModel },
    { title: 'Errors', measure: (totals) => totals.errors, format: formatCount, series: stackedByModel },
  ];
</script>

<!-- If both requests fail, as with an invalid filter, only the list below shows the error. -->
{#if !list.rows.error}<ErrorNote error={loaded.error} onretry={() => loaded.refresh()} />{/if}
{#if overview?.bucketStarts.length && list.facets.value?.total !== 0}
  <div class="panels">
    {#each PANELS as { title, measure, format, series } (title)}
      <section class="card" aria-label={title}>
        <div class="heading">
          <div class="grow">
            <h2 class="eyebrow">{title}</h2>
            <p class="total num">{format(measure(overview.all.totals))}</p>
          </div>
          {#if title === LATENCY}
            <select aria-label="Percentile" bind:value={percentile}>
              {#each Object.keys(PERCENTILES) as name (name)}<option>{name}</option>{/each}
            </select>
          {/if}
        </div>
        <Chart
          label="{title} over time"
          time
          kind={title === LATENCY ? 'lines' : 'stacked'}
          height={160}
          legend={false}
          x={overview.bucketStarts}
          series={series(overview, measure)}
          {format}
          onselect={(from, to) => list.change({ within: null, ...draggedPeriod(overview, from, to) })}
        />
      </section>
    {/each}
    <ScoreCharts
      filter={() => apiFilter(list.params)}
      onselect={(from, to) => list.change({ within: null, ...draggedPeriod(overview, from, to) })}
    />
  </div>
  {#if overview.models.length > 0}<ModelTable {overview} onpick={(model) => list.change({ model })} />{/if}
{:else if loaded.loading}
  <Spinner label="Loading charts" />
{/if}

<style>
  .panels {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(min(100%, 340px), 1fr));
    gap: var(--space-3);
  }
  section {
    padding: var(--space-3) var(--space-2) var(--space-1) var(--space-1);
  }
  .heading {
    display: flex;
    align-items: flex-start;
    padding-inline: var(--space-3) var(--space-1);
  }
  .total {
    font-size: var(--text-2xl);
    font-weight: 600;
    letter-spacing: -0.02em;
  }
</style>
