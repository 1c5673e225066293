<script lang="ts">
  import Split from '@lucide/svelte/icons/split';
  import Note from '$lib/ui/Note.svelte';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import Forks from './Forks.svelte';
  import { firstDrift } from '$lib/domain/run-totals.js';
  import Reproduction from './Reproduction.svelte';
  import TotalsTable from './TotalsTable.svelte';
  import TurnChart from './TurnChart.svelte';

  const openRun = getOpenRun();
  const drift = $derived(firstDrift(openRun.run));
</script>

<div class="summary stack">
  <TotalsTable />
  {#if drift !== null}
    <Note tone="warning" icon={Split}>
      The conversation drifted at
      <button type="button" class="link" onclick={() => openRun.goToTurn(drift)}>
        turn {openRun.numberOf(drift)}
      </button>. The totals include it and the turns after it, which may not be a fair comparison.
    </Note>
  {/if}
  {#if openRun.arms.length > 0}<Reproduction />{/if}
  <TurnChart />
  {#if openRun.may('browse') && openRun.run.kind === 'comparison'}<Forks />{/if}
</div>

<style>
  .summary {
    gap: var(--space-5);
    padding: var(--space-4);
  }
</style>
