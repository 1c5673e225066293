<script lang="ts">
  import { describeScope } from '$lib/domain/format.js';
  import ModelName from '$lib/ui/ModelName.svelte';
  import Switch from '$lib/ui/Switch.svelte';
  import ArmChangeSummary from './ArmChangeSummary.svelte';
  import ColumnLabel from '$lib/run/ColumnLabel.svelte';
  import { getControls } from '$lib/run/controls.svelte.js';
  import OverrideStatus from './OverrideStatus.svelte';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';

  const openRun = getOpenRun();
  const controls = getControls();
  const { run } = openRun;
</script>

<div class={['heads', { steering: controls.canDrive && controls.stagedTurn !== null }]}>
  <div class={['head', { original: openRun.arms.length }]} data-tone="original">
    <div class="row"><ColumnLabel column="original" /><span class="small muted">as recorded</span></div>
    <div class="row small muted"><ModelName model={run.originalModel} /></div>
    {#if openRun.arms.length}<div class="change row small muted">{describeScope(run) ?? ''}</div>{/if}
  </div>
  {#each openRun.shownArms as arm (arm)}
    <div class="head" data-tone={arm}>
      <div class="row">
        <ColumnLabel column={arm} config={run.config} />
        <OverrideStatus reports={run.arms[arm]?.overrides ?? []} />
        {#if controls.stagedTurn !== null}
          <span class="auto small">
            <Switch
              label="Auto"
              name="Auto-run {openRun.nameOf(arm)}"
              tone={arm}
              checked={run.arms[arm]?.autoRun}
              disabled={!controls.canDrive}
              onchange={(enabled) => controls.setAuto(arm, enabled)}
            />
          </span>
        {/if}
      </div>
      <div class="row small muted"><ModelName model={run.setups[arm]?.model ?? null} /></div>
      <div class="change row"><ArmChangeSummary {arm} /></div>
    </div>
  {/each}
</div>

<style>
  .heads {
    position: sticky;
    z-index: 3;
    top: var(--picker-height);
    display: grid;
    grid-template-columns: var(--columns);
    height: var(--heads-height);
    margin-inline: -2px;
    padding: 0 3px;
    background: var(--bg);
  }
  .head {
    display: flex;
    flex-direction: column;
    justify-content: center;
    min-width: 0;
    margin-inline: var(--space-3);
    border-bottom: 2px solid var(--tone);

    .row {
      min-height: 1.6em;
    }
    .change {
      min-height: max(24px, 1.6em);
    }
  }
  .auto {
    display: flex;
    margin-left: auto;
  }
  @container turns (width < 680px) {
    .heads {
      grid-auto-columns: minmax(0, 1fr);
      grid-auto-flow: column;
      grid-template-columns: none;
      gap: var(--space-4);
    }
    /* When answers are stacked, each has its own label, so the header sticks only if it has Auto switches. */
    .heads:not(.steering) {
      position: static;

      + :global(ol) {
        --heads-cover: var(--picker-height);
      }
    }
    .head {
      margin-inline: 0;
    }
    .original {
      display: none;
    }
  }
</style>
