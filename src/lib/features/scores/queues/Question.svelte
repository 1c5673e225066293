<script lang="ts">
  import { getMe } from '$lib/client/me.svelte.js';
  import type { Turn } from '$lib/protocol/conversation.js';
  import type { RubricQuestion } from '$lib/protocol/label-queues.js';
  import Avatar from '$lib/ui/Avatar.svelte';
  import Choice from '../Choice.svelte';
  import type { SessionScores } from '../session-scores.svelte.js';
  import { formatValue } from '../wording.js';

  interface Props {
    scores: SessionScores;
    question: RubricQuestion;
    turn?: Turn;
    /** The number keys answer this question. */
    hasKeys?: boolean;
  }

  let { scores, question, turn, hasKeys = false }: Props = $props();

  const me = getMe();
  const { name, guidance, choices } = $derived(question);
  const byOthers = $derived(
    scores.on(turn).filter((it) => it.source === 'person' && it.name === name && !scores.isMine(it)),
  );
</script>

<div class="question row wrap" role="group" aria-label={name}>
  <span class="name truncate">{name}</span>
  {#each choices as value, at (at)}
    <Choice
      pressed={scores.has({ name, value }, turn)}
      disabled={!me.may('curate')}
      onchoose={() => scores.toggle({ name, value }, turn)}
    >
      {#if hasKeys && value !== at + 1}<kbd class="wide-only" aria-hidden="true">{at + 1}</kbd>{/if}
      <bdi class="truncate">{formatValue(value)}</bdi>
      {#each byOthers.filter((it) => it.value === value) as { id, author } (id)}
        {#if author}<Avatar name={author.name} id={author.id} size={16} />{/if}
      {/each}
    </Choice>
  {/each}
  {#if guidance}<span class="guidance small muted plain-text">{guidance}</span>{/if}
</div>

<style>
  .question {
    gap: var(--space-1);
    font-size: var(--text-md);
  }
  .name {
    min-width: 72px;
    max-width: 100%;
    margin-right: var(--space-1);
    font-weight: 500;
  }
  kbd {
    padding-inline: 4px;
    border: 1px solid var(--border-strong);
    border-radius: 4px;
    font: inherit;
    font-size: var(--text-xs);
    line-height: 1.3;
  }
  .guidance {
    margin-left: var(--space-1);
  }
</style>
