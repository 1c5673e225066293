<script lang="ts">
  import type { ArmName } from '$lib/protocol/run.js';
  import { contrastAt } from '$lib/domain/run-totals.js';
  import { anchors } from '$lib/run/anchors.js';
  import '$lib/ui/diff/marked-words.css';
  import { loadDiff } from '$lib/ui/diff/load.svelte.js';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import ArmCell from './ArmCell.svelte';
  import OriginalCell from './OriginalCell.svelte';
  import TurnFooter from './TurnFooter.svelte';
  import TurnHeader from './TurnHeader.svelte';

  let { turn, isUpcoming }: { turn: number; isUpcoming: boolean } = $props();
  const openRun = getOpenRun();

  // Diff only finished answers. Against a partial answer, nearly every word would be marked.
  const variant = $derived(openRun.shownVariant);
  const showsDiff = $derived(
    openRun.view.diff && variant !== null && contrastAt(openRun.run, turn, variant) !== null,
  );

  function markDifferences(row: HTMLElement) {
    if (!showsDiff) return;
    // Run again when the document is rebuilt, because that re-renders the answers.
    void openRun.doc;
    const textOf = (arm: ArmName) =>
      row.querySelectorAll(`[data-anchor^="${anchors.cell(turn, arm)}:text:"]`);
    return loadDiff()?.markWords(textOf('control'), textOf(variant!));
  }
</script>

<article class="card" aria-label="Turn {openRun.numberOf(turn)}">
  <TurnHeader {turn} {isUpcoming} />
  <div
    class={['columns marked-words', { wrapped: openRun.showsGrid }]}
    style:--inserted={variant && `var(--${variant})`}
    {@attach markDifferences}
  >
    <OriginalCell {turn} />
    {#each openRun.shownArms as arm (arm)}
      <ArmCell {turn} {arm} />
    {/each}
  </div>
  <TurnFooter {turn} />
</article>

<style>
  .columns {
    display: grid;
    grid-template: 1fr auto / var(--columns);
  }

  .wrapped {
    grid-template-rows: none;
    overflow: clip;
  }

  @container turns (width < 680px) {
    .columns {
      display: block;
    }
  }
</style>
