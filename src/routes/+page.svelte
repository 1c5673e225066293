<script lang="ts">
  import { getMe } from '$lib/client/me.svelte.js';
  import SessionsPage from '$lib/features/session-list/SessionsPage.svelte';

  const me = getMe();
</script>

{#if me.may('browse')}
  <SessionsPage />
{:else}
  {#await import('$lib/features/inbox/JoinedPage.svelte') then { default: JoinedPage }}<JoinedPage />{/await}
{/if}
