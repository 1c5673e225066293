<script lang="ts">
  import { api } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import Button from '$lib/ui/Button.svelte';
  import EmptyState from '$lib/ui/EmptyState.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { formatCount } from '$lib/ui/format.js';
  import PageHeader from '$lib/ui/PageHeader.svelte';
  import RelativeTime from '$lib/ui/RelativeTime.svelte';
  import ListChecks from '@lucide/svelte/icons/list-checks';

  const queues = new Resource((signal) => api.get('/api/label-queues', {}, signal)).refreshOn('label-queues');
</script>

<div class="page narrow">
  <PageHeader
    title="Review queues"
    description="Sessions that people label one by one, with a rubric."
    back={{ href: links.sessions(), label: 'Sessions' }}
  />
  <ErrorNote error={queues.error} onretry={() => queues.refresh()} />
  {#if queues.value?.length === 0}
    <EmptyState
      icon={ListChecks}
      title="No queues yet"
      description="Select sessions in the list, press Label, and choose to review them one by one."
    >
      <Button href={links.sessions()}>See the sessions</Button>
    </EmptyState>
  {:else if queues.value}
    <div class="card">
      <table class="table hover">
        <thead><tr><th>Queue</th><th class="num">Done</th><th class="num">Made</th></tr></thead>
        <tbody>
          {#each queues.value as { id, name, doneCount, sessionCount, createdAt } (id)}
            <tr>
              <th scope="row"><a class="plain-text" href={links.queue(id)}>{name}</a></th>
              <td class="num">{formatCount(doneCount)} of {formatCount(sessionCount)}</td>
              <td class="num muted"><RelativeTime time={createdAt} /></td>
            </tr>
          {/each}
        </tbody>
      </table>
    </div>
  {/if}
</div>
