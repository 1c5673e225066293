<script lang="ts">
  import { api, type Query } from '$lib/client/api.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import { onNotice } from '$lib/client/socket.js';
  import Chart from '$lib/ui/Chart.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { formatCount, plural } from '$lib/ui/format.js';
  import { chartOf } from './chart-series.js';
  import { formatNumber } from './wording.js';

  interface Props {
    /** The session filter, as the API takes it. */
    filter: () => Query;
    onselect: (from: number, to: number) => void;
  }

  const PAUSE_FACTOR = 10;

  let { filter, onselect }: Props = $props();

  let tookMs = 0;
  const loaded = new Resource(async (signal) => {
    const started = performance.now();
    const answer = await api.get('/api/score-overview', filter(), signal);
    tookMs = performance.now() - started;
    return answer;
  });

  // The server counts these scores anew each time, so the longer that takes, the less often a busy store is asked.
  $effect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const refreshSoon = () => {
      timer ??= setTimeout(() => {
        timer = undefined;
        void loaded.refresh();
      }, tookMs * PAUSE_FACTOR);
    };
    const stops = [onNotice('scores', refreshSoon), onNotice('sessions', refreshSoon)];
    return () => {
      clearTimeout(timer);
      for (const stop of stops) stop();
    };
  });

  const overview = $derived(loaded.value);
</script>

<ErrorNote error={loaded.error} onretry={() => loaded.refresh()} />
{#if overview}
  {#each overview.scores as score (score.name)}
    {const { kind, headline, caption, series } = $derived(chartOf(score))}
    <section class="card" aria-label="Score: {score.name}">
      <div class="heading">
        <h2 class="eyebrow truncate">Score: {score.name}</h2>
        <p class="row">
          <span class="total num">{headline}</span>
          <span class="muted truncate"><bdi>{caption}</bdi>, of {plural(score.count, 'score')}</span>
        </p>
      </div>
      <Chart
        label="{score.name} over time"
        time
        {kind}
        height={kind === 'stacked' ? 136 : 160}
        legend={kind === 'stacked'}
        x={overview.bucketStarts}
        {series}
        format={kind === 'stacked' ? formatCount : formatNumber}
        {onselect}
      />
    </section>
  {/each}
  {#if overview.omitted > 0}
    <p class="small muted">
      No chart is drawn for {plural(overview.omitted, 'rarer score')}. Filter by one to chart it.
    </p>
  {/if}
{/if}

<style>
  section {
    padding: var(--space-3) var(--space-2) var(--space-1) var(--space-1);
  }
  .heading,
  section :global(figcaption) {
    padding-inline: var(--space-3) var(--space-1);
  }
  .heading p {
    align-items: baseline;
  }
  .total {
    font-size: var(--text-2xl);
    font-weight: 600;
    letter-spacing: -0.02em;
  }
</style>
