<script lang="ts">
  import AsVariant from '$lib/run/AsVariant.svelte';
  import ColumnLabel from '$lib/run/ColumnLabel.svelte';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import { analysisOfRun } from './analysis.svelte.js';
  import AnalysisFrame from './AnalysisFrame.svelte';
  import ComparisonResult from './ComparisonResult.svelte';

  const openRun = getOpenRun();
  const live = analysisOfRun(openRun.run.id);
  const analysis = $derived(live.state.value?.analysis);
  const shown = $derived(analysis?.variants?.find(({ arm }) => arm === openRun.shownVariant));
</script>

<AnalysisFrame
  {live}
  stale={(analysis?.variants ?? [analysis]).some((it) => it?.stale)}
  canRun={openRun.can('drive')}
  action="Analyse the comparison"
  description="Says whether control reproduced the original, what {openRun.hasSeveralVariants
    ? 'each'
    : 'the'} variant changed, and what to try next."
>
  {#snippet title()}<h2>Analysis</h2>{/snippet}
  {#if analysis?.variants}
    <ul aria-label="Each variant against the control">
      {#each openRun.variants as arm (arm)}
        {const own = $derived(analysis.variants.find((it) => it.arm === arm))}
        <li>
          <button
            type="button"
            class="row"
            aria-label="Show the analysis of {openRun.nameOf(arm)}"
            onclick={() => openRun.showVariant(arm)}
          >
            <ColumnLabel column={arm} config={openRun.run.config} />
          </button>
          <span>{own?.summary ?? 'It had no turn to compare with the control.'}</span>
        </li>
      {/each}
    </ul>
    {#if shown}
      <h3>{openRun.titleOf(shown.arm)} against the control</h3>
      <AsVariant arm={shown.arm}><ComparisonResult analysis={shown} arm={shown.arm} /></AsVariant>
    {:else}
      <p class="small muted">Choose a variant for its whole analysis.</p>
    {/if}
  {:else if analysis}<ComparisonResult {analysis} />{/if}
</AnalysisFrame>

<style>
  ul {
    display: grid;
    grid-template-columns: max-content minmax(0, 1fr);
    align-items: baseline;
    gap: 2px var(--space-3);
    margin: 0;
    padding: 0;
  }

  li {
    display: grid;
    grid-column: 1 / -1;
    grid-template-columns: subgrid;
    align-items: baseline;
  }

  button {
    min-height: 24px;

    &:hover {
      text-decoration: underline;
    }
  }
</style>
