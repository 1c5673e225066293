<script lang="ts">
  import RoomLoader from '$lib/features/comparison/RoomLoader.svelte';
  import type { PageProps } from './$types.js';

  let { params }: PageProps = $props();
</script>

{#key params.runId}<RoomLoader runId={params.runId} />{/key}
