<script lang="ts">
  import { page } from '$app/state';
  import { api } from '$lib/client/api.js';
  import ReviewPage from '$lib/features/experiments/review/ReviewPage.svelte';

  const id = $derived(page.params.id!);

  // If this fails, the assignment merely stays unread.
  $effect(() => void api.post('/api/inbox/read', { experimentId: id }).catch(() => {}));
</script>

{#key id}<ReviewPage {id} />{/key}
