<script lang="ts">
  import SettingsPage from '$lib/features/settings/SettingsPage.svelte';
</script>

<SettingsPage />
