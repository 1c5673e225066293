<script lang="ts">
  import { page } from '$app/state';
  import ReviewPage from '$lib/features/experiments/review/ReviewPage.svelte';

  const id = $derived(page.params.id!);
</script>

{#key id}<ReviewPage {id} />{/key}
