<script lang="ts">
  import ChevronUp from '@lucide/svelte/icons/chevron-up';
  import GitFork from '@lucide/svelte/icons/git-fork';
  import Wrench from '@lucide/svelte/icons/wrench';
  import CommentButton from '$lib/features/review/CommentButton.svelte';
  import TurnTally from '$lib/features/review/TurnTally.svelte';
  import { contrastAt } from '$lib/domain/run-totals.js';
  import Badge from '$lib/ui/Badge.svelte';
  import Button from '$lib/ui/Button.svelte';
  import ShowMore from '$lib/ui/ShowMore.svelte';
  import RecordedImage from '$lib/ui/RecordedImage.svelte';
  import OnDemand from '$lib/ui/OnDemand.svelte';
  import { anchors } from '$lib/run/anchors.js';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import TurnNumber from './TurnNumber.svelte';

  let { turn, isUpcoming }: { turn: number; isUpcoming: boolean } = $props();
  const openRun = getOpenRun();

  const line = $derived(openRun.run.script[turn]);
  const original = $derived(openRun.run.original[turn]);
  const contrast = $derived(openRun.shownVariant && contrastAt(openRun.run, turn, openRun.shownVariant));
  const isInherited = $derived(openRun.arms.some((arm) => openRun.turnOf(arm, turn)?.inherited));
</script>

<header>
  <TurnNumber {turn} />
  <div class="message stack">
    <ShowMore height={130}>
      <p class="plain-text" dir="auto" data-anchor={anchors.user(turn)}>{line?.text}</p>
    </ShowMore>
    {#if original?.userImages.length}<div class="row wrap">
        {#each original.userImages as { url }, index (index)}<RecordedImage {url} />{/each}
      </div>{/if}
  </div>
  <div class="facts row wrap small muted">
    {#if isInherited}
      <Badge icon={GitFork} title="From before the fork, so left out of totals and verdicts">Inherited</Badge>
    {/if}
    {#if line && line.source !== 'recorded'}
      <Badge tone="accent">
        {line.source === 'edited' ? 'Edited' : 'Typed'}{line.by && ` by ${line.by}`}
      </Badge>
    {/if}
    {#if contrast === 'same'}
      <span>Same answer</span>
    {:else if contrast === 'tools'}
      <Badge tone="accent" icon={Wrench} title="Control and variant did not call the same tools">
        Different tools
      </Badge>
    {/if}
    {#if openRun.hasSeveralVariants}<OnDemand module={import('./DifferingVariants.svelte')}>
        {#snippet children(DifferingVariants)}
          <DifferingVariants {turn} />
        {/snippet}
      </OnDemand>
    {/if}
    <TurnTally {turn} />
    <CommentButton {turn} />
    {#if isUpcoming}
      <Button
        variant="ghost"
        size="sm"
        icon={ChevronUp}
        label="Fold turn {openRun.numberOf(turn)}"
        onclick={() => openRun.view.openTurns.delete(turn)}
      />
    {/if}
  </div>
</header>

<style>
  header {
    display: flex;
    align-items: flex-start;
    gap: var(--space-1) 10px;
    padding: 9px var(--space-3);
    border-bottom: 1px solid var(--border);
    border-radius: var(--radius-lg) var(--radius-lg) 0 0;
    background: var(--surface-2);
  }
  .message {
    --gap: var(--space-2);
    flex: 1 1 0;
    padding-top: 1px;
    font-size: var(--text-lg);
    font-weight: 500;
  }
  .facts {
    justify-content: flex-end;
    gap: var(--space-1) 6px;
    max-width: 50%;
    min-height: 24px;
    margin-block: -1px;
  }
  @container turns (width < 680px) {
    header {
      flex-wrap: wrap;
    }
    .message {
      flex-basis: 65%;
    }
    .facts {
      max-width: none;
      margin-left: auto;
    }
  }
</style>
