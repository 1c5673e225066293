<script lang="ts">
  import { api } from '$lib/client/api.js';
  import { PAGE_SIZE, pageLink, pageOffset } from '$lib/client/paged-list.svelte.js';
  import Button from '$lib/ui/Button.svelte';
  import EmptyState from '$lib/ui/EmptyState.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import PageHeader from '$lib/ui/PageHeader.svelte';
  import Pager from '$lib/ui/Pager.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';
  import { toastError } from '$lib/ui/toast.svelte.js';
  import InboxIcon from '@lucide/svelte/icons/inbox';
  import InboxRow from './InboxRow.svelte';
  import { liveInbox } from './live-inbox.js';

  const inbox = liveInbox(() => ({ limit: PAGE_SIZE, offset: pageOffset() }));
  const markRead = (ids?: string[]) => void api.post('/api/inbox/read', { ids }).catch(toastError);
</script>

<div class="page narrow">
  <PageHeader title="Inbox">
    {#if inbox.value?.unread}<Button onclick={() => markRead()}>Mark all as read</Button>{/if}
  </PageHeader>
  <ErrorNote error={inbox.error} onretry={() => inbox.refresh()} />
  {#if inbox.value?.total === 0}
    <EmptyState
      icon={InboxIcon}
      title="Nothing is waiting for you"
      description="You will find it here when someone mentions you, replies in a thread that you wrote in, or assigns you a review."
    />
  {:else if inbox.value}
    <ul class="card" aria-label="Inbox">
      {#each inbox.value.items as item (item.id)}<InboxRow {item} onread={() => markRead([item.id])} />{/each}
    </ul>
    <Pager
      newer={pageOffset() > 0 ? pageLink(-1) : null}
      older={pageOffset() + PAGE_SIZE < inbox.value.total ? pageLink(1) : null}
    />
  {:else if !inbox.error}
    <Spinner label="Loading the inbox" />
  {/if}
</div>

<style>
  ul {
    margin: 0;
    padding: 0;
    overflow: hidden;
    list-style: none;
  }
</style>
