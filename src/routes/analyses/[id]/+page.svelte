<script lang="ts">
  import { page } from '$app/state';
  import JobPage from '$lib/features/analysis/jobs/JobPage.svelte';

  const id = $derived(page.params.id!);
</script>

{#key id}<JobPage {id} />{/key}
