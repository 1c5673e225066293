<script lang="ts">
  import { loginHasEnded, watchLogin } from '$lib/client/login-state.svelte.js';
  import { reconnect } from '$lib/client/socket.js';
  import { onDestroy, onMount } from 'svelte';
  import { hasConnectionBanner } from './connection-banners.svelte.js';
  import NoAccess from './NoAccess.svelte';

  // The layout mounts this anew for each person, whose socket must not be the last person's.
  onMount(watchLogin);
  onDestroy(reconnect);
</script>

{#if loginHasEnded() && !hasConnectionBanner()}
  <div role="alert" aria-label="Connection"><NoAccess /></div>
{/if}
