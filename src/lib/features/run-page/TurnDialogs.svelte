<script lang="ts">
  import OnDemand from '$lib/ui/OnDemand.svelte';
  import { getControls } from '$lib/run/controls.svelte.js';

  const controls = getControls();
  const onclose = () => (controls.dialog = null);
</script>

{#each controls.dialog ? [controls.dialog] : [] as dialog (dialog)}
  {#if dialog.kind === 'fork'}
    <OnDemand module={import('./ForkDialog.svelte')}>
      {#snippet children(ForkDialog)}
        <ForkDialog turn={dialog.turn} {onclose} />
      {/snippet}
    </OnDemand>
  {:else}
    <OnDemand module={import('./RequestsDialog.svelte')}>
      {#snippet children(RequestsDialog)}
        <RequestsDialog turn={dialog.turn} arm={dialog.arm} {onclose} />
      {/snippet}
    </OnDemand>
  {/if}
{/each}
