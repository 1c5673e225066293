<script lang="ts">
  import { page } from '$app/state';
  import ExperimentPage from '$lib/features/experiments/ExperimentPage.svelte';

  const id = $derived(page.params.id!);
</script>

{#key id}<ExperimentPage {id} />{/key}
