<script lang="ts">
  import type { Overview } from '$lib/protocol/telemetry.js';
  import { formatCost, formatCount, formatDuration, formatTokens, plural } from '$lib/ui/format.js';
  import ModelName from '$lib/ui/ModelName.svelte';
  import { colorAt, groupsOf, lacksCost, lacksUsage, type Totals } from './series.js';

  interface Column {
    title: string;
    key: Exclude<keyof Totals, 'partial' | 'partialCost'>;
    format: (value: number | null, isLowerBound?: boolean) => string;
    isLowerBound?: (totals: Totals) => boolean;
  }

  const COLUMNS: Column[] = [
    { title: 'Sessions', key: 'sessions', format: formatCount },
    { title: 'Calls', key: 'calls', format: formatCount },
    { title: 'Errors', key: 'errors', format: formatCount },
    { title: 'p50', key: 'latencyP50', format: formatDuration },
    { title: 'p95', key: 'latencyP95', format: formatDuration },
    { title: 'p99', key: 'latencyP99', format: formatDuration },
    { title: 'Tokens in', key: 'inputTokens', format: formatTokens, isLowerBound: lacksUsage },
    { title: 'Tokens out', key: 'outputTokens', format: formatTokens, isLowerBound: lacksUsage },
    { title: 'Cost', key: 'cost', format: formatCost, isLowerBound: lacksCost },
  ];

  /** `onpick` gets the name of a filter, and the value to filter by. */
  let { overview, onpick }: { overview: Overview; onpick: (filter: string, value: string) => void } =
    $props();

  const kind = $derived(overview.groupBy ?? 'model');
  const rest = $derived(overview.groupBy ? overview.otherGroups : overview.otherModels);
</script>

{#snippet figures(totals: Totals)}
  {#each COLUMNS as { key, format, isLowerBound } (key)}
    {const value = $derived(totals[key])}
    <td class={['num', { muted: !value }]}>
      {value === undefined ? '–' : format(value, isLowerBound?.(totals))}
    </td>
  {/each}
{/snippet}

<div class="card">
  <table class="table hover" aria-label="By {kind}">
    <thead>
      <tr>
        <th class="kind">{kind}</th>
        {#each COLUMNS as { title } (title)}<th class="num">{title}</th>{/each}
      </tr>
    </thead>
    <tbody>
      {#each groupsOf(overview) as { value, label, totals }, rank (value)}
        <tr>
          <th scope="row">
            <button type="button" class="row" disabled={!value} onclick={() => value && onpick(kind, value)}>
              <i style:background="var(--{colorAt(rank)})"></i>
              {#if kind === 'model'}<ModelName model={value} />{:else}<span class="truncate">
                  {label}
                </span>{/if}
            </button>
          </th>
          {@render figures(totals)}
        </tr>
      {/each}
      {#if rest}
        <tr>
          <th scope="row" class="muted">{plural(rest.count, `other ${kind}`)}</th>
          {@render figures(rest.totals)}
        </tr>
      {/if}
    </tbody>
  </table>
</div>

<style>
  .card {
    max-height: 440px;
    overflow: auto;
  }
  .kind {
    text-transform: capitalize;
  }
  td {
    white-space: nowrap;
  }
  button {
    max-width: 360px;
  }
  i {
    flex: none;
    width: 8px;
    height: 8px;
    border-radius: 2px;
  }
</style>
