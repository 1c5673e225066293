<script lang="ts">
  import AsVariant from '$lib/run/AsVariant.svelte';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import { describeEarlierTally, describeTally } from '$lib/domain/vote-wording.js';
  import Button from '$lib/ui/Button.svelte';
  import Popover from '$lib/ui/Popover.svelte';
  import OnDemand from '$lib/ui/OnDemand.svelte';
  import { getReview } from './review.svelte.js';
  import TallyBar from './votes/TallyBar.svelte';

  let { turn }: { turn: number } = $props();

  const openRun = getOpenRun();
  const { votes } = getReview();
  const results = $derived(votes.value?.revealed ? votes.value : null);
  const arm = $derived(openRun.shownVariant ?? 'variant');
  const current = $derived(
    (results?.variants?.find((each) => each.arm === arm) ?? results)?.turns.find(
      (each) => each.turn === turn,
    ),
  );
  const earlier = $derived(votes.value?.earlier?.find((each) => (each.arm ?? arm) === arm));
  const result = $derived(current ?? earlier?.turns.findLast((each) => each.turn === turn));
  const summary = $derived.by(() => {
    if (!result) return '';
    return current
      ? describeTally(current.tally)
      : describeEarlierTally({ ...earlier!, tally: result.tally });
  });
  const byVariant = $derived(
    (results?.variants ?? []).flatMap(({ arm, label, turns }) =>
      turns.filter((each) => each.turn === turn).map(({ tally }) => ({ arm, label, tally })),
    ),
  );
</script>

{#if openRun.showsGrid && byVariant.length > 0}
  <Popover align="end">
    {#snippet trigger(props)}
      <Button variant="ghost" size="sm" aria-label="Votes on turn {openRun.numberOf(turn)}" {...props}>
        Votes
      </Button>
    {/snippet}
    <div class="votes">
      <OnDemand module={import('./votes/VariantTallies.svelte')}>
        {#snippet children(VariantTallies)}
          <VariantTallies
            variants={byVariant}
            chosen={null}
            onchoose={(chosen) => openRun.showVariant(chosen)}
          />
        {/snippet}
      </OnDemand>
    </div>
  </Popover>
{:else if result && !openRun.showsGrid}
  <Popover align="end">
    {#snippet trigger(props)}
      <Button variant="ghost" size="sm" label="Votes on turn {openRun.numberOf(turn)}: {summary}" {...props}>
        <span class="bar"><AsVariant {arm}><TallyBar tally={result.tally} /></AsVariant></span>
        <span class="wide-only">{summary}</span>
      </Button>
    {/snippet}
    <div class="votes">
      <AsVariant {arm}>
        <OnDemand module={import('./votes/VoteList.svelte')}>
          {#snippet children(VoteList)}
            <VoteList votes={result.votes} />
          {/snippet}
        </OnDemand>
      </AsVariant>
    </div>
  </Popover>
{/if}

<style>
  .bar {
    width: 36px;
  }
  .votes {
    max-width: min(340px, 80vw);
  }
</style>
