<script lang="ts">
  import MessageSquare from '@lucide/svelte/icons/message-square';
  import MessageSquarePlus from '@lucide/svelte/icons/message-square-plus';
  import type { Column } from '$lib/run/anchors.js';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import Button from '$lib/ui/Button.svelte';
  import { plural } from '$lib/ui/format.js';
  import { containerAnchor } from './comments/comment-anchors.js';
  import { getReview } from './review.svelte.js';

  let { turn, column, toolCall }: { turn: number; column?: Column; toolCall?: number } = $props();

  const openRun = getOpenRun();
  const { discussion } = getReview();
  const place = $derived({ turn, arm: column ?? null, toolCall: toolCall ?? null });
  const here = $derived(discussion.index.at(containerAnchor(place)));
  const subject = $derived.by(() => {
    if (!column) return `turn ${openRun.numberOf(turn)}`;
    return `${openRun.phraseOf(column)}’s ${toolCall === undefined ? 'answer' : `tool call ${toolCall + 1}`} in turn ${openRun.numberOf(turn)}`;
  });

  /** Each press moves on to the next thread here. */
  function showNext() {
    const next = here?.threads.after(discussion.index.threadOf(discussion.activeId));
    if (next) discussion.select(next);
  }
</script>

{#if here && here.threads.size > 0}
  <Button
    size="sm"
    tone={here.new > 0 ? 'accent' : 'warning'}
    icon={MessageSquare}
    label="{plural(here.written, 'comment')} on {subject}"
    onclick={showNext}
  >
    {here.written}
  </Button>
{:else if openRun.can('review')}
  <Button
    variant="ghost"
    size="sm"
    icon={MessageSquarePlus}
    label="Comment on {subject}"
    onclick={() => discussion.compose(place)}
  />
{/if}
