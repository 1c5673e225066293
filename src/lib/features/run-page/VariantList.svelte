<script lang="ts">
  import ModelName from '$lib/ui/ModelName.svelte';
  import ColumnLabel from '$lib/run/ColumnLabel.svelte';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import ArmChangeSummary from './ArmChangeSummary.svelte';
  import OverrideStatus from './OverrideStatus.svelte';

  /** Says what each arm changes, in place of the column headers, which a grid of answers has no room for. */
  const openRun = getOpenRun();
  const { run } = openRun;
</script>

<ul aria-label="Arms">
  {#each openRun.arms as arm (arm)}
    <li>
      <span class="row">
        <ColumnLabel column={arm} config={run.config} /><OverrideStatus
          reports={run.arms[arm]?.overrides ?? []}
        />
      </span>
      <span class="row small muted"><ModelName model={run.setups[arm]?.model ?? null} /></span>
      <span class="change row"><ArmChangeSummary {arm} /></span>
    </li>
  {/each}
</ul>

<style>
  ul {
    display: grid;
    grid-template-columns: max-content fit-content(40%) minmax(0, 1fr);
    gap: 0 var(--space-4);
    margin: 0;
    padding: 0;
  }

  li {
    display: grid;
    grid-column: 1 / -1;
    grid-template-columns: subgrid;
  }

  @container turns (width < 680px) {
    ul {
      grid-template-columns: max-content minmax(0, 1fr);
      row-gap: var(--space-1);
    }

    .change {
      grid-column: 1 / -1;
    }
  }
</style>
