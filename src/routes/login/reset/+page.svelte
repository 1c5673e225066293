<script lang="ts">
  import { page } from '$app/state';
  import ResetForm from '$lib/features/members/ResetForm.svelte';
</script>

<ResetForm token={page.url.hash.slice(1)} />
