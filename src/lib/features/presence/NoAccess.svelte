<script lang="ts">
  import { loginHasEnded } from '$lib/client/login-state.svelte.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import Button from '$lib/ui/Button.svelte';
  import Lock from '@lucide/svelte/icons/lock';
  import Banner from './Banner.svelte';

  let { what }: { what?: string } = $props();
  const me = getMe();
</script>

{#if me.may('browse')}
  <Banner tone="danger" icon={Lock}>
    <strong>You are no longer logged in.</strong> Your login has expired or was ended, or your account was
    removed.
    {#snippet actions()}
      <!-- A new tab leaves this page, and whatever is being written on it, as it is. -->
      <Button size="sm" href="/login" target="_blank">Log in again</Button>
    {/snippet}
  </Banner>
{:else}
  <Banner tone="danger" icon={Lock}>
    <strong>You no longer have access{what ? ` to this ${what}` : ''}.</strong>
    {#if loginHasEnded()}
      Your link was revoked or has expired, or you were logged out or removed. Ask for a new link.
    {:else}
      Your link was revoked or has expired. Ask for a new one.
    {/if}
  </Banner>
{/if}
