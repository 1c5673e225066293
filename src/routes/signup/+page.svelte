<script lang="ts">
  import { page } from '$app/state';
  import SignupForm from '$lib/features/members/SignupForm.svelte';
</script>

<SignupForm token={page.url.hash.slice(1)} />
