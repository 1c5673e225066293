<script lang="ts">
  import OnDemand from '$lib/ui/OnDemand.svelte';
  import { page } from '$app/state';
  import { afterNavigate } from '$app/navigation';
  import { updateQuery } from '$lib/client/update-query.js';
  import { presentedRoom } from './current-room.js';
  import { roomIn, roomKey, roomQuery, type Place } from './places.js';

  /** Keeps a trace, a session or a ballot in the room that it was opened from. */
  let { trace, session }: Omit<Place, 'room'> = $props();

  const room = $derived(roomIn(page.url) ?? presentedRoom());
  const key = $derived(room && roomKey(room));

  // The URL holds the room, so that a reload or a copied link stays in it.
  afterNavigate(() => {
    if (room && (trace ?? session) && !roomIn(page.url)) updateQuery(roomQuery(room), 'replace');
  });
</script>

{#key key}
  {#if room}
    <OnDemand module={import('./VisitBar.svelte')}>
      {#snippet children(VisitBar)}
        <VisitBar {room} {trace} {session} />
      {/snippet}
    </OnDemand>
  {/if}
{/key}
