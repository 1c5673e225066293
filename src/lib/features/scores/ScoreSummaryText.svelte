<script lang="ts">
  import { FREE_LABEL } from '$lib/protocol/score-rules.js';
  import type { ScoreSummary } from '$lib/protocol/scores.js';
  import Badge from '$lib/ui/Badge.svelte';
  import { formatLabel, formatNumber, isBoolean, toneOf } from './wording.js';

  const LABELS_SHOWN = 2;

  /** `named` is for places without a column heading. */
  let { summary, named = false }: { summary: ScoreSummary; named?: boolean } = $props();

  const { name, count, mean, labels } = $derived(summary);
  const prefix = $derived(named && name !== FREE_LABEL ? `${name}: ` : '');
  const isNumber = $derived(mean !== null && !isBoolean(summary));
  const shown = $derived(labels.slice(0, LABELS_SHOWN));
</script>

<span class="summary">
  {#if mean !== null && isNumber}
    <span class="num truncate" title={count > 1 ? `The mean of ${count} scores` : undefined}>
      {prefix}{formatNumber(mean)}{#if count > 1}<span class="muted small">&nbsp;×{count}</span>{/if}
    </span>
  {:else}
    {#each shown as { value, count } (value)}
      <Badge tone={toneOf(name, value)} title={value}>
        <bdi class="truncate">{prefix}{formatLabel(summary, value)}{count > 1 ? ` ×${count}` : ''}</bdi>
      </Badge>
    {/each}
    {#if labels.length > shown.length}<span class="muted small">+{labels.length - shown.length}</span>{/if}
  {/if}
</span>

<style>
  .summary {
    display: inline-flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 2px var(--space-1);
    max-width: 100%;
  }
  .summary > :global(*) {
    max-width: 100%;
  }
</style>
