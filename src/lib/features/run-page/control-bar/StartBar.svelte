<script lang="ts">
  import Play from '@lucide/svelte/icons/play';
  import { sumKnown } from '$lib/domain/measures.js';
  import { isSimulatedModel } from '$lib/domain/simulated.js';
  import Button from '$lib/ui/Button.svelte';
  import { formatCost, plural } from '$lib/ui/format.js';
  import { getControls } from '$lib/run/controls.svelte.js';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import BarLayout from './BarLayout.svelte';

  const { run } = getOpenRun();
  const controls = getControls();

  const setups = Object.values(run.setups);
  const costs = setups.map((setup) => setup.likelyCost);
  const isSimulated = setups.every(({ model }) => isSimulatedModel(model));
  const likelyCost = formatCost(sumKnown(costs), costs.includes(null)) + (isSimulated ? ' (simulated)' : '');
  const runsRealTools = setups.some((setup) => setup.runsRealTools);
  const replayedFirst = $derived(Math.max(0, (run.parent?.turn ?? 0) - run.queue.stagedIndex));
  const remaining = $derived(run.script.length - run.queue.stagedIndex);
</script>

<BarLayout>
  <p>
    <strong>
      {run.spanId ? 'One model call' : plural(remaining, 'turn')} to replay{setups.length > 2
        ? ` in each of ${setups.length} arms`
        : ''}.
    </strong>
    Likely cost: {likelyCost}{run.config?.costCap
      ? `, with a cap of ${formatCost(run.config.costCap)} for this run`
      : ''}.
    {#if replayedFirst}That includes {plural(replayedFirst, 'turn')} from before the fork, played again first.{/if}
  </p>
  {#if runsRealTools}
    <p class="real">Real tools will run: whatever the agent does, it really does, in each arm.</p>
  {:else if run.spanId}
    <p class="muted">No tool will run: the calls that the model asks for are only shown.</p>
  {:else}
    <p class="muted">No real tool will run: tool results come from the recording.</p>
  {/if}
  {#snippet actions()}
    {#if controls.canDrive}
      {#if !run.spanId}<label class="row">
          <input type="checkbox" bind:checked={controls.startsOnAuto} />Run all turns automatically
        </label>{/if}
      <Button
        variant="primary"
        size="lg"
        icon={Play}
        busy={controls.isBusy('start')}
        onclick={() => controls.start()}
      >
        Start
      </Button>
    {:else}
      <span class="muted">Waiting for a driver to start.</span>
    {/if}
  {/snippet}
</BarLayout>

<style>
  .real {
    color: var(--warning);
  }
  label {
    margin-right: var(--space-2);
  }
</style>
