<script lang="ts">
  import type { BallotTurn } from '$lib/protocol/review.js';
  import ShowMore from '$lib/ui/ShowMore.svelte';
  import { plural } from '$lib/ui/format.js';

  interface Props {
    current: BallotTurn;
    earlier: BallotTurn[];
    numberOf: (turn: number) => number;
  }

  let { current, earlier, numberOf }: Props = $props();
</script>

<div class="question stack">
  {#if earlier.length > 0}
    <details class="small">
      <summary class="muted">{plural(earlier.length, 'earlier message')} from the user</summary>
      <ol>
        {#each earlier as { turn, userInput } (turn)}
          <li class="plain-text" value={numberOf(turn)} dir="auto">{userInput}</li>
        {/each}
      </ol>
    </details>
  {/if}
  <h2 class="eyebrow">Turn {numberOf(current.turn)}: the user said</h2>
  <ShowMore height={160}><p class="plain-text" dir="auto">{current.userInput}</p></ShowMore>
</div>

<style>
  .question {
    --gap: var(--space-1);
    padding: var(--space-3) var(--space-4);
    border-radius: var(--radius-lg);
    background: var(--surface-3);
    font-size: var(--text-lg);
  }
  summary {
    padding-block: 3px;
    cursor: pointer;
  }
  ol {
    margin: var(--space-1) 0 var(--space-2);
    color: var(--text-2);
  }
</style>
