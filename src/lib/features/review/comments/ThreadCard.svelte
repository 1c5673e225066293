<script lang="ts">
  import Check from '@lucide/svelte/icons/check';
  import MessageSquarePlus from '@lucide/svelte/icons/message-square-plus';
  import RotateCcw from '@lucide/svelte/icons/rotate-ccw';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import Button from '$lib/ui/Button.svelte';
  import { plural } from '$lib/ui/format.js';
  import RelativeTime from '$lib/ui/RelativeTime.svelte';
  import { singleClick } from '$lib/ui/single-click.js';
  import { toastError } from '$lib/ui/toast.svelte.js';
  import { getReview } from '../review.svelte.js';
  import CommentItem from './CommentItem.svelte';
  import Composer from './Composer.svelte';
  import CommentSubject from './CommentSubject.svelte';
  import type { LiveThread } from './thread-list.svelte.js';

  const REPLIES_AT_A_TIME = 50;

  let { thread }: { thread: LiveThread } = $props();

  const openRun = getOpenRun();
  const { discussion } = getReview();
  const root = $derived(thread.root);
  const active = $derived(discussion.activeId === root.id);
  let replyLimit = $state(REPLIES_AT_A_TIME);
  const replies = $derived.by(() => {
    const latest = thread.replies.slice(-replyLimit);
    const beingEdited = discussion.edits.all.flatMap(({ name }) => discussion.index.get(name) ?? []);
    return [...beingEdited.filter((each) => each.parentId === root.id && !latest.includes(each)), ...latest];
  });

  function keepInView(card: HTMLElement) {
    if (active) card.scrollIntoView({ block: 'nearest' });
  }

  function show() {
    void discussion.goTo(thread);
    // On a phone the panel covers the run.
    if (matchMedia('(max-width: 720px)').matches) openRun.view.panel = null;
  }
</script>

<article
  class={['card stack', { active }]}
  aria-label="Thread on turn {openRun.numberOf(root.turn)}"
  {@attach keepInView}
>
  <header {@attach singleClick}>
    <button type="button" class="grow" title="Show it in the run" onclick={show}>
      <CommentSubject anchor={root} />
    </button>
    {#if openRun.can('review')}
      <Button
        variant="ghost"
        size="sm"
        icon={MessageSquarePlus}
        label="Start another thread here"
        onclick={() => discussion.compose({ turn: root.turn, arm: root.arm, toolCall: root.toolCall })}
      />
      <Button
        variant="ghost"
        size="sm"
        icon={root.resolvedAt ? RotateCcw : Check}
        label={root.resolvedAt ? 'Reopen' : 'Resolve'}
        onclick={() => discussion.resolve(root, !root.resolvedAt).catch(toastError)}
      />
    {/if}
  </header>

  <CommentItem comment={root} />
  {#if thread.replies.length > replies.length}
    <Button size="sm" onclick={() => (replyLimit *= 4)}>
      Show more of {plural(thread.replies.length - replies.length, 'earlier reply', 'earlier replies')}
    </Button>
  {/if}
  {#each replies as comment (comment.id)}<CommentItem {comment} />{/each}

  {#if root.resolvedAt}
    <p class="small muted">Resolved by {root.resolvedBy?.name} <RelativeTime time={root.resolvedAt} /></p>
  {/if}
  {#if openRun.can('review') && discussion.drafts.get(root.id)}
    <Composer
      drafts={discussion.drafts}
      id={root.id}
      turn={root.turn}
      label="Reply"
      action="Reply"
      onsubmit={() => discussion.post(root.id)}
    />
  {:else if openRun.can('review') && !root.resolvedAt}
    <button type="button" class="reply small muted" onclick={() => discussion.startReply(root)}>
      Reply…
    </button>
  {/if}
</article>

<style>
  article {
    --gap: 10px;
    padding: var(--space-2) var(--space-3) var(--space-3);
    scroll-margin: var(--space-3);
  }
  .active {
    border-color: var(--accent);
    box-shadow: 0 0 0 3px var(--accent-soft);
  }
  header {
    display: flex;
    gap: 2px;
  }
  .reply {
    padding: 4px 9px;
    border: 1px solid var(--border);
    border-radius: var(--radius);
    cursor: text;

    &:hover {
      border-color: var(--border-strong);
    }
  }
</style>
