<script lang="ts">
  import Vote from '@lucide/svelte/icons/vote';
  import { goto } from '$app/navigation';
  import { links } from '$lib/client/links.js';
  import type { VariantName } from '$lib/protocol/arm-names.js';
  import Button from '$lib/ui/Button.svelte';
  import { useShortcuts } from '$lib/ui/shortcuts.svelte.js';
  import { getOpenReview } from './open-review.svelte.js';
  import ReviewControls from './ReviewControls.svelte';
  import TeamProgress from './TeamProgress.svelte';
  import Verdicts from './Verdicts.svelte';

  let { shownArm }: { shownArm: VariantName } = $props();

  const review = getOpenReview();
  const href = links.experimentReview(review.id);
  const isOpen = $derived(!review.revealed || Boolean(review.progress?.openCount));
  const mayVote = $derived(review.can('vote') && isOpen);

  useShortcuts('Review', [
    { keys: 'v', label: 'Vote on the turns', run: () => goto(href), when: () => mayVote },
  ]);
</script>

<section class="card pad stack" aria-label="People’s review">
  <div class="row wrap">
    <div class="title">
      <h2>People’s review</h2>
      <p class="small muted">
        {review.revealed
          ? 'Each verdict counts a session once, however many turns, repeats and votes it has.'
          : 'The turns on which the arms differ are dealt out with shuffled sides. Votes stay hidden until the reveal.'}
      </p>
    </div>
    {#if mayVote}<Button icon={Vote} {href}>Review the turns</Button>{/if}
  </div>
  {#if review.revealed}<Verdicts {shownArm} />{/if}
  {#if review.progress}
    {#if review.revealed}<h3 class="eyebrow">Turnout</h3>{/if}
    <TeamProgress progress={review.progress} />
    {#if review.can('drive') && !review.revealed}<ReviewControls progress={review.progress} />{/if}
  {/if}
</section>

<style>
  .title {
    flex: 1 1 280px;
  }
</style>
