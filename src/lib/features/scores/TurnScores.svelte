<script lang="ts">
  import type { Turn } from '$lib/protocol/conversation.js';
  import Question from './queues/Question.svelte';
  import ScoreList from './ScoreList.svelte';
  import type { SessionScores } from './session-scores.svelte.js';

  let { scores, turn }: { scores: SessionScores; turn: Turn } = $props();

  const questions = $derived(
    turn.trace_id ? (scores.queue.value?.rubric.filter(({ per }) => per === 'turn') ?? []) : [],
  );
  const own = $derived(scores.on(turn));
</script>

{#if own.length + questions.length > 0}
  <div class="stack">
    {#each questions as question (question.name)}<Question {scores} {question} {turn} />{/each}
    <ScoreList scores={own} label="Scores of this turn" />
  </div>
{/if}

<style>
  div {
    --gap: var(--space-2);
    padding-inline: var(--space-3);
  }
</style>
