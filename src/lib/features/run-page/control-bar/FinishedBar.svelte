<script lang="ts">
  import CircleCheck from '@lucide/svelte/icons/circle-check';
  import NotebookPen from '@lucide/svelte/icons/notebook-pen';
  import Plus from '@lucide/svelte/icons/plus';
  import Vote from '@lucide/svelte/icons/vote';
  import { links } from '$lib/client/links.js';
  import { getNotes } from '$lib/features/notes/notes.svelte.js';
  import { getReview } from '$lib/features/review/review.svelte.js';
  import { DECISION } from '$lib/protocol/documents.js';
  import { describeReproduction, isFarFromOriginal, reproductionOf } from '$lib/domain/reproduction.js';
  import { describeTallies, describeVotes } from '$lib/domain/vote-wording.js';
  import Button from '$lib/ui/Button.svelte';
  import { getControls } from '$lib/run/controls.svelte.js';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import { differingTurns } from '$lib/domain/run-totals.js';
  import { capitalize } from '$lib/domain/format.js';
  import { describeArms, describeOutcome } from '$lib/domain/run-wording.js';
  import BarLayout from './BarLayout.svelte';

  const MAX_PREVIEW_LENGTH = 400;

  const openRun = getOpenRun();
  const controls = getControls();
  const notes = getNotes();
  const { votes } = getReview();

  const firstDifference = $derived(differingTurns(openRun.run)[0]);
  const reproduction = $derived(reproductionOf(openRun.run));
  const outcome = $derived(
    !openRun.hasVariant && reproduction ? describeReproduction(reproduction) : describeOutcome(openRun.run),
  );
  const decision = $derived(notes.texts.get(DECISION)?.trim().slice(0, MAX_PREVIEW_LENGTH));
  const results = $derived(votes.value?.revealed ? votes.value : null);
  const headline = $derived.by(() => {
    if (!openRun.hasVariant) return 'The control has finished.';
    if (results?.variants) return describeTallies(results.variants.map(({ tally }) => tally));
    return results
      ? describeVotes(results.tally, results.earlier)
      : `${capitalize(describeArms(openRun.run))} have finished. Which did better?`;
  });
</script>

{#if !controls.isEditing}
  <BarLayout>
    <p class="done row">
      <CircleCheck />
      <strong>{headline}</strong>
    </p>
    {#if decision}
      <p class="truncate"><span class="muted">Decision:</span> <bdi>{decision}</bdi></p>
    {:else}
      <p class="outcome row muted">
        <span class="truncate" title={outcome}>{outcome}</span>
        {#if firstDifference !== undefined}
          <button
            type="button"
            class="link wide-only"
            aria-label="Show the first difference"
            onclick={() => openRun.goToTurn(firstDifference)}
          >
            Show
          </button>
        {/if}
        {#if reproduction && isFarFromOriginal(reproduction)}
          <button type="button" class="link far truncate" onclick={() => (openRun.view.panel = 'summary')}>
            The control is far from the original
          </button>
        {/if}
      </p>
    {/if}
    {#snippet actions()}
      {#if controls.canAddTurn}
        <Button variant="ghost" icon={Plus} label="Add a turn" onclick={() => controls.editMessage()} />
      {/if}
      <Button icon={NotebookPen} onclick={() => (openRun.view.panel = 'decision')}>
        {openRun.can('review') && !decision ? 'Write the decision' : 'Read the decision'}
      </Button>
      {#if openRun.hasVariant && (results || openRun.can('vote'))}
        <Button variant={results ? 'default' : 'primary'} icon={Vote} href={links.ballot(openRun.run.id)}>
          {results ? 'See the votes' : 'Vote on the answers'}
        </Button>
      {/if}
    {/snippet}
  </BarLayout>
{/if}

<style>
  .outcome {
    gap: 6px;

    button {
      flex: none;
    }
    .far {
      max-width: 70%;
      color: var(--warning);
    }
  }
  .done {
    gap: 6px;
    font-size: var(--text-lg);

    :global(svg) {
      color: var(--success);
    }
  }
</style>
