<script lang="ts">
  import { getRoom } from '$lib/features/comparison/room.svelte.js';
  import PresenceControls from './PresenceControls.svelte';

  const room = getRoom();
</script>

<PresenceControls bind:large={room.view.large} goToTurn={(turn) => room.goToTurn(turn)} />
