<script lang="ts">
  import { getRoom } from '$lib/features/comparison/room.svelte.js';
  import { analysisOfRun } from './analysis.svelte.js';
  import AnalysisFrame from './AnalysisFrame.svelte';
  import ComparisonResult from './ComparisonResult.svelte';

  const room = getRoom();
  const live = analysisOfRun(room.run.id);
  const analysis = $derived(live.state.value?.analysis);
</script>

<AnalysisFrame
  {live}
  stale={analysis?.stale ?? false}
  canRun={room.can('drive')}
  action="Analyse the comparison"
  promise="Says whether control reproduced the original, what the variant changed, and what to try next."
>
  {#snippet title()}<h2>Analysis</h2>{/snippet}
  {#if analysis}<ComparisonResult {analysis} />{/if}
</AnalysisFrame>
