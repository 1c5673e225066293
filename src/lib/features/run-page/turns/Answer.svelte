<script lang="ts">
  import type { ArmTurn } from '$lib/protocol/run.js';
  import ShowMore from '$lib/ui/ShowMore.svelte';
  import Fold from '$lib/ui/Fold.svelte';
  import Markdown from '$lib/ui/Markdown.svelte';
  import { anchors, type Column } from '$lib/run/anchors.js';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import AnswerToolCall from './AnswerToolCall.svelte';
  import { interleave } from '$lib/domain/answer-blocks.js';

  interface Props {
    turn: number;
    column: Column;
    answer: Pick<ArmTurn, 'output' | 'reasoning' | 'toolCalls'> & Partial<Pick<ArmTurn, 'status'>>;
    whenEmpty: string | null;
  }

  const MAX_TEXT_HEIGHT = 560;

  let { turn, column, answer, whenEmpty }: Props = $props();
  const blocks = $derived(interleave(answer.output, answer.toolCalls));
  const { openTexts } = getOpenRun().view;
  const setOpen = (anchor: string, open?: boolean) =>
    open ? openTexts.add(anchor) : openTexts.delete(anchor);
  // Never clip text that streamed in, because the user may be reading it.
  let showsAll = $state(false);
  $effect.pre(() => {
    if (answer.status === 'streaming') showsAll = true;
  });
</script>

{#snippet text(index: number, start: number, end: number)}
  <div data-anchor={anchors.text(turn, column, index)}>
    <Markdown text={answer.output.slice(start, end)} />
  </div>
{/snippet}

{#if answer.reasoning}
  {const anchor = $derived(anchors.reasoning(turn, column))}
  <div data-anchor={anchor}>
    <Fold
      title="Reasoning"
      preview={answer.reasoning}
      bind:open={() => openTexts.has(anchor), (open) => setOpen(anchor, open)}
    >
      <p class="plain-text muted" dir="auto">{answer.reasoning}</p>
    </Fold>
  </div>
{/if}
{#each blocks as block (block.key)}
  {#if block.kind === 'tool'}
    {const call = $derived(answer.toolCalls[block.index])}
    {#if call}<AnswerToolCall {turn} {column} index={block.index} {call} />{/if}
  {:else if showsAll}
    {@render text(block.index, block.start, block.end)}
  {:else}
    {const anchor = $derived(anchors.text(turn, column, block.index))}
    <ShowMore
      height={MAX_TEXT_HEIGHT}
      bind:open={() => openTexts.has(anchor), (open) => setOpen(anchor, open)}
    >
      {@render text(block.index, block.start, block.end)}
    </ShowMore>
  {/if}
{:else}
  {#if whenEmpty}<p class="muted">{whenEmpty}</p>{/if}
{/each}
