<script lang="ts">
  import ConnectPage from '$lib/features/connect/ConnectPage.svelte';
</script>

<ConnectPage />
