<script lang="ts">
  import type { Turn } from '$lib/protocol/conversation.js';
  import Badge from '$lib/ui/Badge.svelte';
  import Button from '$lib/ui/Button.svelte';
  import { formatCost, formatCount, formatDuration, formatTokens } from '$lib/ui/format.js';
  import ModelName from '$lib/ui/ModelName.svelte';
  import Popover from '$lib/ui/Popover.svelte';
  import { inferredTokensNote } from './session.js';

  let { turn }: { turn: Turn } = $props();

  const inferred = $derived.by(() => {
    const tokens = { reasoning: 0, cached: 0 };
    for (const { usage } of turn.modelCalls)
      tokens[usage?.reasoningTokens ? 'reasoning' : 'cached'] += usage?.inferredTokens ?? 0;
    return inferredTokensNote(tokens);
  });
  const summary = $derived.by(() => {
    const { durationMs, totalTokens, estimatedCost, partial, partialCost, refused } = turn.metrics;
    const duration = durationMs === null ? 'duration unknown' : formatDuration(durationMs);
    if (refused) return `${duration} · no tokens used`;
    return [
      duration,
      totalTokens === null ? 'tokens unknown' : `${formatTokens(totalTokens, partial)} tokens`,
      estimatedCost === null ? 'cost unknown' : formatCost(estimatedCost, partial || partialCost),
    ].join(' · ');
  });
</script>

<Popover padding={4}>
  {#snippet trigger(props)}
    <Button variant="ghost" size="sm" title="Show this turn's model calls" {...props}>
      <span class="summary num">{summary}</span>
    </Button>
  {/snippet}
  <table class="table small" aria-label="Model calls">
    <thead>
      <tr>
        <th>Model call</th>
        {#each ['Duration', 'In', 'Cached', 'Out', 'Cost'] as title (title)}<th class="num">
            {title}
          </th>{/each}
      </tr>
    </thead>
    <tbody>
      {#each turn.modelCalls as call, index (index)}
        <tr>
          <td>
            <ModelName model={call.model} />
            {#if call.agent}<span class="muted">{call.agent}</span>{/if}
            {#if call.serviceTier}<Badge title="The service tier, which sets the price">
                {call.serviceTier}
              </Badge>{/if}
            {#if call.error}<Badge tone="danger" title={call.error}>failed</Badge>{/if}
          </td>
          <td class="num">{formatDuration(call.durationMs)}</td>
          <td class="num">{formatCount(call.usage?.inputTokens)}</td>
          <td class="num">{formatCount(call.usage?.cachedInputTokens)}</td>
          <td class="num">{formatCount(call.usage?.outputTokens)}</td>
          <td class="num">{formatCost(call.estimatedCost)}</td>
        </tr>
      {:else}
        <tr><td colspan="6" class="muted">None was recorded.</td></tr>
      {/each}
      {#if inferred}<tr><td colspan="6" class="muted note">{inferred}</td></tr>{/if}
      <tr>
        <td colspan="6" class="muted">
          Time to first token: {formatDuration(turn.metrics.timeToFirstTokenMs)}
        </td>
      </tr>
    </tbody>
  </table>
</Popover>

<style>
  .note {
    max-width: 0;
    white-space: normal;
  }
  .summary {
    color: var(--text-3);
    font-weight: 400;
  }
</style>
