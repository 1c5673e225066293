<script lang="ts">
  import MessageSquare from '@lucide/svelte/icons/message-square';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import TypingIndicator from '$lib/features/presence/TypingIndicator.svelte';
  import Button from '$lib/ui/Button.svelte';
  import EmptyState from '$lib/ui/EmptyState.svelte';
  import Segmented from '$lib/ui/Segmented.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';
  import { toastError } from '$lib/ui/toast.svelte.js';
  import UnsentDrafts from '$lib/ui/UnsentDrafts.svelte';
  import OnDemand from '$lib/ui/OnDemand.svelte';
  import Composer from './comments/Composer.svelte';
  import { NEW_THREAD } from './comments/comment-draft.js';
  import type { Filter } from './comments/comment-index.svelte.js';
  import CommentSubject from './comments/CommentSubject.svelte';
  import { getReview } from './review.svelte.js';

  const THREADS_AT_A_TIME = 100;
  const FILTERS: Record<Filter, { label: string; empty: string }> = {
    open: { label: 'Open', empty: 'No open comments' },
    new: { label: 'New', empty: 'Nothing new since your last visit' },
    mine: { label: 'Mine', empty: 'Nothing by you, or that mentions you' },
    resolved: { label: 'Resolved', empty: 'Nothing is resolved yet' },
  };

  const openRun = getOpenRun();
  const { discussion } = getReview();
  let limit = $state(THREADS_AT_A_TIME);
  const threads = $derived(discussion.shown(limit));
  const total = $derived(discussion.index.lists[discussion.filter].size);
  const options = $derived(
    (Object.keys(FILTERS) as Filter[]).map((value) => ({
      value,
      label: `${FILTERS[value].label} ${discussion.index.lists[value].size || ''}`.trim(),
    })),
  );

  let visibility = $state(document.visibilityState);
  const unreadCount = $derived(discussion.unreadCount);
  $effect(() => {
    if (unreadCount > 0 && visibility === 'visible') discussion.markRead().catch(toastError);
  });
</script>

<svelte:document bind:visibilityState={visibility} />

<section class="stack" aria-label="Comments">
  <div class="filters"><Segmented label="Show" {options} bind:value={discussion.filter} /></div>

  {#if openRun.can('review')}
    <UnsentDrafts drafts={discussion.orphanedDrafts} reason="The comment was deleted." />
  {/if}
  {#if discussion.composing && openRun.can('review')}
    <div class="card stack composing">
      <CommentSubject anchor={discussion.composing} />
      <Composer
        drafts={discussion.drafts}
        id={NEW_THREAD}
        turn={discussion.composing.turn}
        label="Comment"
        action="Comment"
        withLabels
        onsubmit={() => discussion.post(NEW_THREAD)}
      />
    </div>
  {/if}

  <OnDemand module={import('./comments/ThreadCard.svelte')}>
    {#snippet children(ThreadCard)}
      {#each threads as thread (thread.root.id)}<ThreadCard {thread} />{/each}
    {/snippet}
  </OnDemand>
  {#if threads.length === 0}
    {#if !discussion.loaded}
      <Spinner label="Loading comments" />
    {:else if !discussion.composing}
      <EmptyState
        icon={MessageSquare}
        title={FILTERS[discussion.filter].empty}
        description={openRun.can('review')
          ? 'Select text in any answer, or use the comment button on a turn, an answer or a tool call.'
          : 'Your link lets you read comments. Ask for a reviewer link to write them.'}
      >
        {#if openRun.can('review')}
          <Button onclick={() => discussion.compose({ turn: openRun.view.turn })}>
            Comment on turn {openRun.numberOf(openRun.view.turn)}
          </Button>
        {/if}
      </EmptyState>
    {/if}
  {/if}
  {#if total > limit}
    <Button onclick={() => (limit += THREADS_AT_A_TIME)}>Show more threads ({limit} of {total} shown)</Button>
  {/if}
  <TypingIndicator matches={({ kind }) => kind === 'comment'} />
</section>

<style>
  section {
    --gap: var(--space-2);
    padding: var(--space-3);
  }
  .filters {
    margin-bottom: var(--space-1);
  }
  .composing {
    --gap: var(--space-2);
    padding: var(--space-3);
    border-color: var(--accent);
  }
</style>
