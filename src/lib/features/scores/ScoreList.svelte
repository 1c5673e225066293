<script lang="ts">
  import type { Score } from '$lib/protocol/scores.js';
  import { formatCount } from '$lib/ui/format.js';
  import ScoreChip from './ScoreChip.svelte';

  const SHOWN_AT_FIRST = 12;
  const PREVIEW_LENGTH = 300;

  let { scores, label }: { scores: Score[]; label: string } = $props();
  let limit = $state(SHOWN_AT_FIRST);
</script>

{#if scores.length > 0}
  <ul class="row wrap" aria-label={label}>
    {#each scores.slice(0, limit) as score (score.id)}
      <li class={{ commented: score.comment }}>
        <ScoreChip {score} />
        {#if score.comment}<bdi class="truncate">{score.comment.slice(0, PREVIEW_LENGTH)}</bdi>{/if}
      </li>
    {/each}
    {#if scores.length > limit}
      <li>
        <button type="button" class="link" onclick={() => (limit *= 10)}>
          {formatCount(scores.length - limit)} more
        </button>
      </li>
    {/if}
  </ul>
{/if}

<style>
  ul {
    gap: var(--space-1) 6px;
    margin: 0;
    padding: 0;
    list-style: none;
  }
  li {
    display: flex;
    align-items: center;
    gap: 6px;
    max-width: 100%;
    color: var(--text-2);
    font-size: var(--text-sm);
  }
  .commented {
    flex-basis: 100%;
  }
</style>
