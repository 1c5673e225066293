<script lang="ts">
  import { page } from '$app/state';
  import JoinForm from '$lib/features/review/share/JoinForm.svelte';
</script>

{#key page.url.hash}<JoinForm token={page.url.hash.slice(1)} />{/key}
