<script lang="ts">
  import CircleAlert from '@lucide/svelte/icons/circle-alert';
  import Spinner from '$lib/ui/Spinner.svelte';
  import Switch from '$lib/ui/Switch.svelte';
  import { getControls } from '$lib/run/controls.svelte.js';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import VariantPicker from '$lib/run/VariantPicker.svelte';

  const openRun = getOpenRun();
  const controls = getControls();
  const { run, view } = openRun;
</script>

<div class="bar row">
  <VariantPicker
    config={run.config!}
    offersAll
    value={view.variant}
    onchange={(variant) => openRun.showVariant(variant)}
  >
    {#snippet status(arm)}
      {const state = $derived(run.arms[arm]?.status)}
      {#if state === 'streaming'}
        <Spinner />
      {:else if state === 'failed' || state === 'waiting'}
        <span class="alert" data-tone={state === 'failed' ? 'danger' : 'warning'}>
          <CircleAlert /><span class="sr-only">{state === 'failed' ? 'Stopped' : 'Waiting'}</span>
        </span>
      {/if}
    {/snippet}
  </VariantPicker>
  {#if openRun.showsGrid && controls.stagedTurn !== null}
    <span class="auto small">
      <Switch
        label="Auto"
        name="Auto-run all arms"
        checked={controls.isAllOnAuto}
        disabled={!controls.canDrive}
        onchange={(enabled) => controls.setAllAuto(enabled)}
      />
    </span>
  {/if}
</div>

<style>
  .bar {
    position: sticky;
    z-index: 4;
    top: 0;
    height: var(--picker-height);
    margin-inline: -2px;
    background: var(--bg);
  }

  .alert {
    display: flex;
    color: var(--tone);
  }

  .auto {
    display: flex;
    margin-left: auto;
  }
</style>
