<script lang="ts">
  import OnDemand from '$lib/ui/OnDemand.svelte';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import ConnectionBanner from './ConnectionBanner.svelte';

  const openRun = getOpenRun();
</script>

<ConnectionBanner connection={openRun.connection} />
<OnDemand module={import('./PresenterBanner.svelte')}>
  {#snippet children(PresenterBanner)}
    <PresenterBanner mayTake={openRun.can('drive')} />
  {/snippet}
</OnDemand>
