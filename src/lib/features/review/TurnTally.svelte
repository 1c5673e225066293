<script lang="ts">
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import { describeEarlierTally, describeTally } from '$lib/domain/vote-wording.js';
  import Button from '$lib/ui/Button.svelte';
  import Popover from '$lib/ui/Popover.svelte';
  import { getReview } from './review.svelte.js';
  import TallyBar from './votes/TallyBar.svelte';
  import VoteList from './votes/VoteList.svelte';

  let { turn }: { turn: number } = $props();

  const openRun = getOpenRun();
  const { votes } = getReview();
  const current = $derived(
    votes.value?.revealed ? votes.value.turns.find((each) => each.turn === turn) : null,
  );
  const earlier = $derived(votes.value?.earlier?.[0]);
  const result = $derived(current ?? earlier?.turns.findLast((each) => each.turn === turn));
  const summary = $derived.by(() => {
    if (!result) return '';
    return current
      ? describeTally(current.tally)
      : describeEarlierTally({ ...earlier!, tally: result.tally });
  });
</script>

{#if result}
  <Popover align="end">
    {#snippet trigger(props)}
      <Button variant="ghost" size="sm" label="Votes on turn {openRun.numberOf(turn)}: {summary}" {...props}>
        <span class="bar"><TallyBar tally={result.tally} /></span>
        <span class="wide-only">{summary}</span>
      </Button>
    {/snippet}
    <div class="votes"><VoteList votes={result.votes} /></div>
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
