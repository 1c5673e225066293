<script lang="ts">
  import MessageSquarePlus from '@lucide/svelte/icons/message-square-plus';
  import { untrack } from 'svelte';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import type { CommentAnchor } from '$lib/protocol/review.js';
  import Button from '$lib/ui/Button.svelte';
  import { useShortcuts } from '$lib/ui/shortcuts.svelte.js';
  import { anchorOfSelection, locateRange } from './comments/comment-anchors.js';
  import { QuoteMarks } from './comments/quote-marks.js';
  import { getReview } from './review.svelte.js';

  const BUTTON_WIDTH = 104;

  const openRun = getOpenRun();
  const { discussion } = getReview();
  let origin: HTMLElement;
  const marks = new QuoteMarks(openRun, discussion.index);
  let selecting = $state(false);
  let button = $state.raw<{ on: Omit<CommentAnchor, 'attempt'>; left: number; top: number } | null>(null);

  const active = $derived(discussion.composing ?? discussion.index.threadOf(discussion.activeId)?.root);

  function paintActive() {
    const range = active && locateRange(openRun, active);
    if (range) CSS.highlights?.set('comment-active', new Highlight(range));
    else CSS.highlights?.delete('comment-active');
  }

  $effect(() => {
    const { scroller } = openRun;
    return scroller ? untrack(() => marks.watch(scroller, paintActive)) : undefined;
  });

  $effect(() => {
    paintActive();
    return () => CSS.highlights?.delete('comment-active');
  });

  function placeButton() {
    const selection = getSelection();
    const range = selection && !selection.isCollapsed ? selection.getRangeAt(0) : null;
    const on = range && openRun.can('review') ? anchorOfSelection(openRun, range) : null;
    const lastLine =
      on && [...(locateRange(openRun, { ...on, attempt: null })?.getClientRects() ?? [])].at(-1);
    if (!on || !lastLine) return void (button = null);
    const box = origin.getBoundingClientRect();
    const left = Math.min(lastLine.right - box.left - BUTTON_WIDTH / 2, box.width - BUTTON_WIDTH - 8);
    button = { on, left: Math.max(8, left), top: lastLine.bottom - box.top + 6 };
  }

  function comment() {
    discussion.compose(button?.on ?? { turn: openRun.view.turn });
    getSelection()?.removeAllRanges();
  }

  function openMarkAt({ clientX: x, clientY: y, target }: MouseEvent) {
    if (!openRun.scroller?.contains(target as Node) || getSelection()?.isCollapsed === false) return;
    const thread = marks.threadAt(x, y);
    if (thread) discussion.select(thread);
  }

  useShortcuts('Review', [
    {
      keys: 'm',
      label: 'Comment on the selection, or the turn',
      run: comment,
      when: () => openRun.can('review'),
    },
  ]);
</script>

<svelte:window onresize={placeButton} />
<svelte:document
  onselectionchange={placeButton}
  onpointerdown={({ target }) => (selecting = !origin.contains(target as Node))}
  onpointerup={() => (selecting = false)}
  onpointercancel={() => (selecting = false)}
  onclick={openMarkAt}
/>

<div class="origin" bind:this={origin}>
  {#if button && !selecting}
    <div class="offer" style:left="{button.left}px" style:top="{button.top}px" style:width="{BUTTON_WIDTH}px">
      <Button
        variant="primary"
        icon={MessageSquarePlus}
        aria-label="Comment on the selection"
        onmousedown={(event) => event.preventDefault()}
        onclick={comment}
      >
        Comment
      </Button>
    </div>
  {/if}
</div>

<style>
  .origin {
    position: absolute;
    inset: 0 0 auto;
  }
  .offer {
    position: absolute;
    z-index: 5;
    display: grid;
    border-radius: var(--radius);
    box-shadow: var(--shadow);
    user-select: none;
  }
  :global(::highlight(comment)) {
    background-color: color-mix(in srgb, var(--highlight) 60%, transparent);
  }
  :global(::highlight(comment-active)) {
    background-color: var(--highlight);
    text-decoration: underline 2px var(--warning);
  }
</style>
