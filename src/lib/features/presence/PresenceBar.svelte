<script lang="ts">
  import { tick } from 'svelte';
  import { getRoom } from '$lib/features/comparison/room.svelte.js';
  import { getPresence } from './presence.svelte.js';
  import PresenceControls from './PresenceControls.svelte';

  const room = getRoom();
  const presence = getPresence();
  const { view } = room;

  /** Every row changes height, which would carry the reader off their turn. */
  async function resize(large: boolean) {
    view.large = large;
    await tick();
    if (view.turn > 0 && !view.tailing && !presence.following) room.goToTurn(view.turn);
  }
</script>

<PresenceControls bind:large={() => view.large, resize} goToTurn={(turn) => room.goToTurn(turn)} />
