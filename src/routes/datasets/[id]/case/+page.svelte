<script lang="ts">
  import { page } from '$app/state';
  import CasePage from '$lib/features/datasets/case/CasePage.svelte';

  const datasetId = $derived(page.params.id!);
  const caseId = $derived(page.url.searchParams.get('id'));
</script>

{#key `${datasetId} ${caseId}`}<CasePage {datasetId} {caseId} />{/key}
