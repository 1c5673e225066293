<script lang="ts">
  import type { RoomId } from '$lib/protocol/presence.js';
  import { untrack } from 'svelte';
  import { joinRoom } from './join-room.svelte.js';
  import { addressOf, type Place } from './places.js';
  import RoomBar from './RoomBar.svelte';

  let { room, trace, session }: Place & { room: RoomId } = $props();

  joinRoom(
    untrack(() => room),
    () => ({ trace, session }),
  );
</script>

<RoomBar {room}>
  You are still in
  <a class="link" href={addressOf({ room, trace: null })}>the {room.runId ? 'review room' : 'experiment'}</a>.
</RoomBar>
