<script lang="ts">
  import DatasetsPage from '$lib/features/datasets/DatasetsPage.svelte';
</script>

<DatasetsPage />
