<script lang="ts">
  import { page } from '$app/state';
  import { api, apiUrl, withQuery } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import { updateQuery } from '$lib/client/update-query.js';
  import Button from '$lib/ui/Button.svelte';
  import Chart from '$lib/ui/Chart.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import RelativeTime from '$lib/ui/RelativeTime.svelte';
  import Segmented from '$lib/ui/Segmented.svelte';
  import { bestVariant, byCommit, byExperiment, commitLabel, type ArmResult } from './history.js';

  const ROWS_SHOWN = 5;

  let { id }: { id: string } = $props();
  const loaded = new Resource((signal) =>
    api.get(apiUrl('/api/datasets/:id/experiments', { id }), {}, signal),
  ).refreshOn('experiments');
  let showsAll = $state(false);

  const results = $derived(loaded.value ?? []);
  const commits = $derived(byCommit(results));
  const axis = $derived(
    page.url.searchParams.get('by') === 'commit' && commits.labels.length > 0 ? 'commit' : 'experiment',
  );
  const { labels, ticks, series } = $derived(axis === 'commit' ? commits : byExperiment(results));
  const percent = (value: number) => `${Math.round(value)}%`;
</script>

{#snippet rate(arm: ArmResult | undefined, runs: number)}
  {#if arm && arm.passRate !== null}
    <strong>{percent(arm.passRate * 100)}</strong>
    <span class="muted small">({arm.passed} of {arm.of})</span>
    {#if arm.of < runs}<p class="muted small">{runs - arm.of} with no result</p>{/if}
  {:else if arm}
    <span class="muted">No result</span>
  {/if}
{/snippet}

<ErrorNote error={loaded.error} onretry={() => loaded.refresh()} />
{#if results.length > 0}
  <section class="card" aria-label="Pass rate">
    <div class="chart stack">
      <div class="row wrap">
        <h2 class="grow">Pass rate</h2>
        <Segmented
          label="Chart by"
          value={axis}
          options={[
            { value: 'experiment', label: 'By experiment' },
            { value: 'commit', label: 'By commit', disabled: commits.labels.length === 0 },
          ]}
          onchange={(by) => updateQuery({ by: by === 'commit' ? by : null }, 'replace')}
        />
      </div>
      {#if labels.length > 0}
        {#key axis}
          <Chart
            label="The share of runs that passed all their checks, by {axis}, oldest first"
            x={labels.map((_, index) => index + 1)}
            {series}
            format={percent}
            formatTick={(x) => ticks[x - 1] ?? ''}
            formatX={(x) => labels[x - 1] ?? ''}
          />
        {/key}
      {/if}
    </div>
    <table class="table hover">
      <thead>
        <tr>
          <th>Experiment</th>
          <th class="narrow wide-only">Commit</th>
          <th class="narrow num wide-only">Version</th>
          <th class="rate num">Control</th>
          <th class="rate num">Best variant</th>
          <th class="rate num wide-only">Started</th>
        </tr>
      </thead>
      <tbody>
        {#each results.toReversed().slice(0, showsAll ? undefined : ROWS_SHOWN) as result, index (result.id)}
          {const best = $derived(bestVariant(result))}
          <tr>
            <th scope="row" class="truncate">
              <span class="muted num">{results.length - index}.</span>
              <a href={links.experiment(result.id)} dir="auto">{result.name}</a>
              {#if result.status !== 'completed'}<span class="muted small">
                  {result.status}, not charted
                </span>{/if}
            </th>
            <td class="truncate wide-only">
              <code>
                {[...new Set(result.arms.flatMap(({ commit }) => (commit ? commitLabel(commit) : [])))].join(
                  ', ',
                )}
              </code>
            </td>
            <td class="num wide-only">
              <a
                href={withQuery(apiUrl('/api/datasets/:id/export', { id }), { version: result.version })}
                download
                aria-label="Export version {result.version}"
              >
                {result.version}
              </a>
            </td>
            <td class="num">{@render rate(result.arms[0], result.runs)}</td>
            <td class="num">
              {@render rate(best, result.runs)}
              {#if best && result.arms.length > 2}<p class="truncate muted small">{best.label}</p>{/if}
            </td>
            <td class="num muted wide-only"><RelativeTime time={result.createdAt} /></td>
          </tr>
        {/each}
      </tbody>
    </table>
    {#if results.length > ROWS_SHOWN && !showsAll}
      <Button variant="ghost" size="sm" onclick={() => (showsAll = true)}>Show all {results.length}</Button>
    {/if}
  </section>
{/if}

<style>
  .chart {
    padding: var(--space-4);
  }
  table {
    table-layout: fixed;
  }
  .narrow {
    width: 140px;
  }
  .rate {
    width: min(180px, 29vw);
  }
</style>
