<script lang="ts">
  import { page } from '$app/state';
  import DatasetPage from '$lib/features/datasets/DatasetPage.svelte';

  const id = $derived(page.params.id!);
</script>

{#key id}<DatasetPage {id} />{/key}
