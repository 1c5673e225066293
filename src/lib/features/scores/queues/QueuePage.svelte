<script lang="ts">
  import { goto } from '$app/navigation';
  import { page } from '$app/state';
  import { api, apiUrl } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import { updateQuery } from '$lib/client/update-query.js';
  import Avatar from '$lib/ui/Avatar.svelte';
  import Button from '$lib/ui/Button.svelte';
  import Dialog from '$lib/ui/Dialog.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { formatCount, plural } from '$lib/ui/format.js';
  import PageHeader from '$lib/ui/PageHeader.svelte';
  import Progress from '$lib/ui/Progress.svelte';
  import { toastError } from '$lib/ui/toast.svelte.js';
  import ResourceFallback from '../../shell/ResourceFallback.svelte';
  import { goToNext } from './next-session.js';
  import QueueDialog from './QueueDialog.svelte';
  import QueueTable from './QueueTable.svelte';

  const PAGE_SIZE = 50;

  let { id }: { id: string } = $props();
  let dialog = $state<'edit' | 'delete' | null>(null);
  let isBusy = $state(false);

  const offset = $derived(Math.max(0, Math.trunc(Number(page.url.searchParams.get('offset'))) || 0));
  const loaded = new Resource((signal) =>
    api.get(apiUrl('/api/label-queues/:id', { id }), {}, signal),
  ).refreshOn('label-queues', (notice) => notice.id === id);
  const items = new Resource((signal) =>
    api.get(apiUrl('/api/label-queues/:id/items', { id }), { limit: PAGE_SIZE, offset }, signal),
  )
    .refreshOn('label-queues', (notice) => notice.id === id)
    .refreshOn('scores');
  const queue = $derived(loaded.error?.status === 404 ? null : loaded.value);

  async function act(action: () => Promise<void>) {
    isBusy = true;
    await action().catch(toastError);
    isBusy = false;
  }

  async function remove() {
    await api.delete(apiUrl('/api/label-queues/:id', { id }));
    await goto(links.queues());
  }
</script>

{#if queue}
  <div class="page narrow">
    <PageHeader title={queue.name} back={{ href: links.queues(), label: 'Review queues' }}>
      {#snippet meta()}
        <span>{plural(queue.reviewsPerSession, 'review')} of each session</span>
        <span class="truncate">Asks: {queue.rubric.map(({ name }) => name).join(', ')}</span>
      {/snippet}
      <Button needs="curate" onclick={() => (dialog = 'delete')}>Delete</Button>
      <Button needs="curate" onclick={() => (dialog = 'edit')}>Edit</Button>
      <Button needs="curate" variant="primary" busy={isBusy} onclick={() => act(() => goToNext(id))}>
        Start reviewing
      </Button>
    </PageHeader>
    <section class="card pad stack" aria-label="Progress">
      <div class="row">
        <strong class="num" role="status">
          {formatCount(queue.doneCount)} of {formatCount(queue.sessionCount)} done
        </strong>
        <div class="grow">
          <Progress label="Sessions done" value={queue.doneCount} max={queue.sessionCount} />
        </div>
      </div>
      <div class="people row wrap">
        {#each queue.people as { person, finished, openSessionId } (person.id)}
          <span class="row">
            <Avatar name={person.name} id={person.id} />
            {person.name}
            <span class="muted num">
              {formatCount(finished)} done{openSessionId ? ', reviewing now' : ''}
            </span>
          </span>
        {:else}
          <p class="muted">Nobody has started. Send this page’s address to the members who should help.</p>
        {/each}
      </div>
    </section>
    <ErrorNote error={items.error} onretry={() => items.refresh()} />
    {#if items.value}<QueueTable {queue} items={items.value} />{/if}
    {#if queue.sessionCount > PAGE_SIZE}
      <nav class="row" aria-label="Pages">
        <span class="grow muted num">
          {formatCount(offset + 1)}–{formatCount(Math.min(queue.sessionCount, offset + PAGE_SIZE))}
        </span>
        <Button
          disabled={offset === 0}
          onclick={() => updateQuery({ offset: Math.max(0, offset - PAGE_SIZE) || null })}
        >
          Previous
        </Button>
        <Button
          disabled={offset + PAGE_SIZE >= queue.sessionCount}
          onclick={() => updateQuery({ offset: offset + PAGE_SIZE })}
        >
          Next
        </Button>
      </nav>
    {/if}
  </div>
  {#if dialog === 'edit'}<QueueDialog {queue} onclose={() => (dialog = null)} />{/if}
  <Dialog open={dialog === 'delete'} onclose={() => (dialog = null)} title="Delete this queue?">
    <p>Its rubric and progress go. The sessions stay, and so do the labels that people gave them.</p>
    {#snippet footer()}
      <Button onclick={() => (dialog = null)}>Cancel</Button>
      <Button variant="primary" tone="danger" busy={isBusy} onclick={() => act(remove)}>
        Delete the queue
      </Button>
    {/snippet}
  </Dialog>
{:else}
  <ResourceFallback what="queue" resource={loaded} />
{/if}

<style>
  .people {
    gap: var(--space-2) var(--space-5);
  }
</style>
