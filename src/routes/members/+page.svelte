<script lang="ts">
  import MembersPage from '$lib/features/members/MembersPage.svelte';
</script>

<MembersPage />
