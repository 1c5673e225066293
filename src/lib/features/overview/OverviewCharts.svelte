<script lang="ts">
  import { api } from '$lib/client/api.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import { updateQuery } from '$lib/client/update-query.js';
  import type { Overview, OverviewGrouping } from '$lib/protocol/telemetry.js';
  import Chart from '$lib/ui/Chart.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { formatCost, formatCount, formatDuration, formatTokens } from '$lib/ui/format.js';
  import type { ChartSeries } from '$lib/ui/plot.js';
  import Segmented from '$lib/ui/Segmented.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';
  import ScoreCharts from '../scores/ScoreCharts.svelte';
  import { apiFilter } from '../session-list/filter.js';
  import type { SessionList } from '../session-list/session-list.svelte.js';
  import GroupTable from './GroupTable.svelte';
  import OverviewNotes from './OverviewNotes.svelte';
  import { byGroup, COST, draggedPeriod, groupsOf, stackedByGroup, TOKENS, type Measure } from './series.js';

  interface Panel {
    title: string;
    measure: Measure;
    format: (value: number | null, isLowerBound?: boolean) => string;
    series: (overview: Overview, measure: Measure) => ChartSeries[];
  }

  const PERCENTILES = { p50: 'latencyP50', p95: 'latencyP95', p99: 'latencyP99' } as const;
  const LATENCY = 'Call latency';
  const GROUPINGS: { value: OverviewGrouping | 'model'; label: string }[] = [
    { value: 'model', label: 'Model' },
    { value: 'environment', label: 'Environment' },
    { value: 'release', label: 'Release' },
    { value: 'service', label: 'Service' },
  ];

  let { list }: { list: SessionList } = $props();
  let percentile = $state<keyof typeof PERCENTILES>('p95');

  const grouping = $derived(GROUPINGS.find(({ value }) => value === list.params.get('by'))?.value ?? 'model');
  const groupBy = $derived(grouping === 'model' ? undefined : grouping);
  const loaded = new Resource((signal) =>
    api.get('/api/overview', { ...apiFilter(list.params), groupBy }, signal),
  )
    .refreshOn('sessions')
    .refreshOn('scores', () => list.dependsOnScores);
  const overview = $derived(loaded.value);

  // A session may use several models, so session counts cannot be stacked by model.
  const sessions: Panel['series'] = (overview, measure) =>
    overview.groups
      ? stackedByGroup(overview, measure)
      : [{ label: 'sessions', color: 'series-5', values: overview.all.buckets.map(measure.of) }];

  const PANELS: Panel[] = [
    {
      title: 'Sessions',
      measure: { of: (totals) => totals.sessions ?? null },
      format: formatCount,
      series: sessions,
    },
    {
      title: 'Model calls',
      measure: { of: (totals) => totals.calls },
      format: formatCount,
      series: stackedByGroup,
    },
    {
      title: LATENCY,
      measure: { of: (totals) => totals[PERCENTILES[percentile]] },
      format: formatDuration,
      series: byGroup,
    },
    { title: 'Tokens', measure: TOKENS, format: formatTokens, series: stackedByGroup },
    { title: 'Cost', measure: COST, format: formatCost, series: stackedByGroup },
    {
      title: 'Errors',
      measure: { of: (totals) => totals.errors },
      format: formatCount,
      series: stackedByGroup,
    },
  ];
</script>

<!-- If both requests fail, as with an invalid filter, only the list below shows the error. -->
{#if !list.rows.error}<ErrorNote error={loaded.error} onretry={() => loaded.refresh()} />{/if}
{#if overview?.bucketStarts.length && list.facets.value?.total !== 0}
  <div class="row wrap">
    <span class="muted">Group by</span>
    <Segmented
      label="Group by"
      options={GROUPINGS}
      bind:value={() => grouping, (by) => updateQuery({ by: by === 'model' ? null : by })}
    />
  </div>
  <OverviewNotes {overview} onperiod={(period) => list.change({ within: null, ...period })} />
  <div class="panels">
    {#each PANELS as { title, measure, format, series } (title)}
      <section class="card" aria-label={title}>
        <div class="heading">
          <div class="grow">
            <h2 class="eyebrow">{title}</h2>
            <p class="total num">
              {format(measure.of(overview.all.totals), measure.isLowerBound?.(overview.all.totals))}
            </p>
          </div>
          {#if title === LATENCY}
            <select aria-label="Percentile" bind:value={percentile}>
              {#each Object.keys(PERCENTILES) as name (name)}<option>{name}</option>{/each}
            </select>
          {/if}
        </div>
        {#if measure.of(overview.all.totals) === null}
          <p class="absent small muted">No call in these sessions has this figure.</p>
        {:else}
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
        {/if}
      </section>
    {/each}
    <ScoreCharts
      filter={() => apiFilter(list.params)}
      onselect={(from, to) => list.change({ within: null, ...draggedPeriod(overview, from, to) })}
    />
  </div>
  {#if groupsOf(overview).length > 0}<GroupTable
      {overview}
      onpick={(filter, value) => list.change({ [filter]: value })}
    />{/if}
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
  .absent {
    display: grid;
    place-content: center;
    height: 160px;
  }
  .total {
    font-size: var(--text-2xl);
    font-weight: 600;
    letter-spacing: -0.02em;
  }
</style>
