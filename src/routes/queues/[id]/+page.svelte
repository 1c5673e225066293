<script lang="ts">
  import { page } from '$app/state';
  import QueuePage from '$lib/features/scores/queues/QueuePage.svelte';

  const id = $derived(page.params.id ?? '');
</script>

{#key id}<QueuePage {id} />{/key}
