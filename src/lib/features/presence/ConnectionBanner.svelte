<script lang="ts">
  import type { ConnectionState } from '$lib/client/live-document.js';
  import { loginHasEnded } from '$lib/client/login-state.svelte.js';
  import Trash from '@lucide/svelte/icons/trash';
  import Wifi from '@lucide/svelte/icons/wifi';
  import WifiOff from '@lucide/svelte/icons/wifi-off';
  import Banner from './Banner.svelte';
  import { registerConnectionBanner } from './connection-banners.svelte.js';
  import NoAccess from './NoAccess.svelte';

  /** Ignore shorter disconnections, because showing the banner shifts the page. */
  const GRACE_MS = 700;
  const RECONNECTED_SHOWN_MS = 4000;

  let { connection, what = 'run' }: { connection: ConnectionState; what?: 'run' | 'experiment' } = $props();
  let notice = $state<'lost' | 'back' | null>(null);

  registerConnectionBanner();

  $effect(() => {
    if (connection === 'live' && notice === 'lost') notice = 'back';
    const timer =
      connection === 'offline'
        ? setTimeout(() => (notice = 'lost'), GRACE_MS)
        : setTimeout(() => (notice = null), RECONNECTED_SHOWN_MS);
    return () => clearTimeout(timer);
  });
</script>

<div class="strips" role="status" aria-label="Connection">
  {#if connection === 'forbidden' || loginHasEnded()}
    <NoAccess {what} />
  {:else if connection === 'deleted'}
    <Banner tone="danger" icon={Trash}>
      <strong>This {what} was deleted.</strong> What you see is its last state.
    </Banner>
  {:else if notice === 'lost'}
    <Banner tone="warning" icon={WifiOff}>
      <strong>Connection lost.</strong> Reconnecting… What you see may be out of date.
    </Banner>
  {:else if notice === 'back'}
    <Banner tone="success" icon={Wifi}><strong>Back online.</strong> Everything is up to date.</Banner>
  {/if}
</div>

<style>
  .strips {
    flex: none;
  }
</style>
