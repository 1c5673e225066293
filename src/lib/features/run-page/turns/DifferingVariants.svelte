<script lang="ts">
  import { contrastAt, variantsDifferingAt } from '$lib/domain/run-totals.js';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import { tick } from 'svelte';

  /** Names the variants that differ from the control in a turn, so that those off the page are not overlooked. */
  let { turn }: { turn: number } = $props();

  const openRun = getOpenRun();
  const differing = $derived(variantsDifferingAt(openRun.run, turn));
  const allAnswered = $derived(openRun.variants.every((arm) => contrastAt(openRun.run, turn, arm)));
</script>

{#if differing.length > 0}
  <span class="row wrap" role="group" aria-label="Variants that differ from the control">
    <span aria-hidden="true">Differ:</span>
    {#each differing as arm (arm)}
      <button
        type="button"
        class="num"
        data-tone={arm}
        aria-label="Show {openRun.nameOf(arm)} beside the control"
        aria-pressed={openRun.view.variant === arm}
        onclick={async () => {
          openRun.showVariant(arm);
          await tick();
          openRun.goToTurn(turn);
        }}
      >
        {openRun.variants.indexOf(arm) + 1}
      </button>
    {/each}
  </span>
{:else if allAnswered}
  <span>No variant differs</span>
{/if}

<style>
  .row {
    gap: 2px;
  }

  button {
    width: 24px;
    height: 24px;
    border-radius: 50%;
    background: var(--tone-soft);
    color: var(--tone);
    font-weight: 600;
    text-align: center;
  }

  [aria-pressed='true'] {
    background: var(--tone);
    color: var(--on-solid);
  }
</style>
