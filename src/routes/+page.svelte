<script lang="ts">
  import OnDemand from '$lib/ui/OnDemand.svelte';
  import { getMe } from '$lib/client/me.svelte.js';
  import SessionsPage from '$lib/features/session-list/SessionsPage.svelte';

  const me = getMe();
</script>

{#if me.may('browse')}
  <SessionsPage />
{:else}
  <OnDemand module={import('$lib/features/inbox/JoinedPage.svelte')}>
    {#snippet children(JoinedPage)}
      <JoinedPage />
    {/snippet}
  </OnDemand>
{/if}
