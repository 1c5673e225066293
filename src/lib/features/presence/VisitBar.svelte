<script lang="ts">
  import { untrack } from 'svelte';
  import { joinRoom } from './join-room.svelte.js';
  import { addressOf, type Place } from './places.js';
  import RoomBar from './RoomBar.svelte';

  /** With neither a trace nor a session, the page is one's own. */
  let { room, trace, session }: Place = $props();
  const presentable = $derived(Boolean(trace ?? session));

  joinRoom(
    untrack(() => room),
    () => (presentable ? { trace, session } : null),
  );
</script>

<RoomBar {room} {presentable}>
  You are still in
  <a class="link" href={addressOf({ room, trace: null })}>the {room.runId ? 'review room' : 'experiment'}</a>.
</RoomBar>
