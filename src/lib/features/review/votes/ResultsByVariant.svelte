<script lang="ts">
  import { describeTallies } from '$lib/domain/vote-wording.js';
  import { VARIANT_NAMES } from '$lib/protocol/arm-names.js';
  import type { VoteResults } from '$lib/protocol/review.js';
  import AsVariant from '$lib/run/AsVariant.svelte';
  import { chooseVariant, chosenVariant } from '$lib/run/chosen-variant.js';
  import RevealedResults from './RevealedResults.svelte';
  import VariantTallies from './VariantTallies.svelte';

  interface Props {
    runId: string;
    variants: NonNullable<VoteResults['variants']>;
    firstTurn?: number;
  }

  let { runId, variants, firstTurn }: Props = $props();

  const shown = $derived(chosenVariant(variants));
</script>

<section class="card pad stack" aria-label="All variants">
  <h2>{describeTallies(variants.map(({ tally }) => tally))}</h2>
  <VariantTallies {variants} chosen={shown.arm} onchoose={chooseVariant} />
  <p class="small muted">A variant gets a vote where someone rated its answer above the control’s.</p>
</section>
<h2>Variant {VARIANT_NAMES.indexOf(shown.arm) + 1} against the control</h2>
<AsVariant arm={shown.arm}><RevealedResults {runId} results={shown} arm={shown.arm} {firstTurn} /></AsVariant>
