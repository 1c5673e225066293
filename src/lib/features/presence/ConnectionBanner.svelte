<script lang="ts">
  import { getRoom } from '$lib/features/comparison/room.svelte.js';
  import ConnectionStrip from './ConnectionStrip.svelte';
  import PresenterStrip from './PresenterStrip.svelte';

  const room = getRoom();
</script>

<ConnectionStrip connection={room.connection} />
<PresenterStrip mayTake={room.can('drive')} />
