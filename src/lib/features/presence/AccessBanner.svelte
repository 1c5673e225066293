<script lang="ts">
  import { loginHasEnded, watchLogin } from '$lib/client/login-state.svelte.js';
  import { reconnect, socket } from '$lib/client/socket.js';
  import type { Resync } from '$lib/protocol/notices.js';
  import WifiOff from '@lucide/svelte/icons/wifi-off';
  import { onDestroy, onMount } from 'svelte';
  import Banner from './Banner.svelte';
  import { hasConnectionBanner } from './connection-banners.svelte.js';
  import NoAccess from './NoAccess.svelte';

  // The layout mounts this anew for each person, whose socket must not be the last person's.
  onMount(watchLogin);
  onDestroy(reconnect);

  let isDelayed = $state(false);

  onMount(() => {
    const follow = ({ delayed }: Resync) => (isDelayed = delayed);
    const forget = () => (isDelayed = false);
    const connection = socket().on('resync', follow).on('disconnect', forget);
    return () => connection.off('resync', follow).off('disconnect', forget);
  });
</script>

{#if loginHasEnded() && !hasConnectionBanner()}
  <div role="alert" aria-label="Connection"><NoAccess /></div>
{:else if isDelayed}
  <div role="status" aria-label="Live updates">
    <Banner tone="warning" icon={WifiOff}>
      <strong>Live updates are delayed,</strong> because the server cannot reach Redis, or one of its other nodes.
      Your changes are saved, but you may not see who else is here.
    </Banner>
  </div>
{/if}
