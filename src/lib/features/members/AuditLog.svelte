<script lang="ts">
  import { page } from '$app/state';
  import { api } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import EmptyState from '$lib/ui/EmptyState.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { formatDateTime } from '$lib/ui/format.js';
  import Pager from '$lib/ui/Pager.svelte';
  import List from './List.svelte';
  import ListRow from './ListRow.svelte';

  const PAGE_SIZE = 50;

  const before = $derived(Number(page.url.searchParams.get('before')) || undefined);
  const loaded = new Resource((signal) =>
    api.get('/api/audit', { before, limit: PAGE_SIZE + 1 }, signal),
  ).refreshOn('members');
  const entries = $derived(loaded.value?.slice(0, PAGE_SIZE) ?? []);
  const hasOlder = $derived((loaded.value?.length ?? 0) > PAGE_SIZE);
</script>

<ErrorNote error={loaded.error} onretry={() => loaded.refresh()} />
{#if entries.length > 0}
  <List label="Audit log">
    {#each entries as { id, at, actor, key, action, request, detail } (id)}
      <ListRow>
        {#snippet title()}
          <span>
            <strong><bdi>{actor.name}</bdi></strong>{#if key}&nbsp;with the key “<bdi>{key}</bdi>”{/if}: {action}
          </span>
        {/snippet}
        {#snippet facts()}{#if detail}<bdi>{detail}</bdi><br />{/if}<span class="mono">
            {request}
          </span>{/snippet}
        <time class="small muted num" datetime={at}>{formatDateTime(at)}</time>
      </ListRow>
    {/each}
  </List>
  <!-- Entries are numbered without gaps, so the newer page begins a page's length further on. -->
  <Pager
    newer={before && entries[0]?.id === before - 1
      ? links.members({ tab: 'audit', before: before + PAGE_SIZE })
      : null}
    older={hasOlder ? links.members({ tab: 'audit', before: entries.at(-1)?.id }) : null}
  />
{:else if loaded.value}
  <EmptyState
    title="Nothing is logged yet"
    description="Whoever deletes, shares, or changes settings or members will be listed here."
  />
{/if}
