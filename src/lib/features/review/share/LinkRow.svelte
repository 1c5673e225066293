<script lang="ts">
  import { api, apiUrl } from '$lib/client/api.js';
  import RemoveGuest from '$lib/features/members/RemoveGuest.svelte';
  import type { Link } from '$lib/protocol/access.js';
  import Avatar from '$lib/ui/Avatar.svelte';
  import Badge from '$lib/ui/Badge.svelte';
  import Button from '$lib/ui/Button.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { formatDateTime, plural } from '$lib/ui/format.js';
  import RelativeTime from '$lib/ui/RelativeTime.svelte';
  import { singleClick } from '$lib/ui/single-click.js';
  import { ROLES } from './roles.js';

  let { link, onrevoke }: { link: Link; onrevoke: () => void } = $props();

  let confirming = $state(false);
  let error = $state.raw<Error | null>(null);

  function revoke() {
    error = null;
    api
      .delete(apiUrl('/api/links/:id', { id: link.id }))
      .then(onrevoke, (failure: Error) => (error = failure));
  }
</script>

<li class="stack">
  <div class="row wrap" {@attach singleClick}>
    <strong>{ROLES[link.role].label}</strong>
    <span class="grow small muted">
      made by {link.createdBy.name}
      <RelativeTime time={link.createdAt} />
      {#if link.status === 'active' && link.expiresAt}· expires <RelativeTime time={link.expiresAt} />{/if}
      {#if link.people.length === 0}· nobody has joined{/if}
    </span>
    {#if link.status !== 'active'}
      <Badge>{link.status === 'expired' ? 'Expired' : 'Revoked'}</Badge>
    {:else if confirming}
      <Button size="sm" variant="ghost" onclick={() => (confirming = false)}>Keep</Button>
      <Button size="sm" tone="danger" onclick={revoke}>
        Revoke for {plural(link.people.length, 'person', 'people')}
      </Button>
    {:else}
      <Button size="sm" onclick={() => (link.people.length ? (confirming = true) : revoke())}>Revoke</Button>
    {/if}
  </div>
  {#if link.people.length > 0}
    <div class="people row wrap small">
      {#each link.people as person (person.id)}
        <span class="row" title="Joined {formatDateTime(person.joinedAt)}">
          <Avatar name={person.name} id={person.id} size={18} />
          <span class="truncate" aria-hidden="true">{person.name}</span>
          {#if person.kind === 'guest'}<RemoveGuest {person} onremoved={onrevoke} />{/if}
        </span>
      {/each}
    </div>
  {/if}
  <ErrorNote {error} />
</li>

<style>
  li {
    --gap: var(--space-1);
    padding-block: var(--space-2);
    border-top: 1px solid var(--border);
  }
  .people {
    gap: var(--space-1) var(--space-3);
  }
  .people .row {
    gap: 6px;
  }
</style>
