<script lang="ts">
  import type { Overview } from '$lib/protocol/telemetry.js';
  import { formatCost, formatCount, formatDuration, formatTokens } from '$lib/ui/format.js';
  import ModelName from '$lib/ui/ModelName.svelte';
  import { busiestFirst, colorAt } from './series.js';

  const COLUMNS = [
    ['Sessions', 'sessions', formatCount],
    ['Calls', 'calls', formatCount],
    ['Errors', 'errors', formatCount],
    ['p50', 'latencyP50', formatDuration],
    ['p95', 'latencyP95', formatDuration],
    ['p99', 'latencyP99', formatDuration],
    ['Tokens in', 'inputTokens', formatTokens],
    ['Tokens out', 'outputTokens', formatTokens],
    ['Cost', 'cost', formatCost],
  ] as const;

  let { overview, onpick }: { overview: Overview; onpick: (model: string) => void } = $props();
</script>

<div class="card">
  <table class="table hover" aria-label="By model">
    <thead>
      <tr>
        <th>Model</th>
        {#each COLUMNS as [title] (title)}<th class="num">{title}</th>{/each}
      </tr>
    </thead>
    <tbody>
      {#each busiestFirst(overview) as { model, totals }, rank (model)}
        <tr>
          <th scope="row">
            <button type="button" class="row" disabled={!model} onclick={() => model && onpick(model)}>
              <i style:background="var(--{colorAt(rank)})"></i><ModelName {model} />
            </button>
          </th>
          {#each COLUMNS as [title, key, format] (title)}
            <td class={['num', { muted: !totals[key] }]}>{format(totals[key])}</td>
          {/each}
        </tr>
      {/each}
    </tbody>
  </table>
</div>

<style>
  .card {
    overflow-x: auto;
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
