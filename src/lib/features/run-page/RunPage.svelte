<script lang="ts">
  import { onMount, untrack } from 'svelte';
  import { draftsOn } from '$lib/client/drafts.svelte.js';
  import { links } from '$lib/client/links.js';
  import { variantsDifferingAt } from '$lib/domain/run-totals.js';
  import { provideRunNotes } from '$lib/features/notes/run-notes.js';
  import RunBanners from '$lib/features/presence/RunBanners.svelte';
  import FollowingFrame from '$lib/features/presence/FollowingFrame.svelte';
  import PresenceLayer from '$lib/features/presence/PresenceLayer.svelte';
  import { providePresence } from '$lib/features/presence/join-room.svelte.js';
  import AnnotationLayer from '$lib/features/review/AnnotationLayer.svelte';
  import { provideReview } from '$lib/features/review/review.svelte.js';
  import type { Actor, RunAccess } from '$lib/protocol/access.js';
  import type { Run } from '$lib/protocol/run.js';
  import { isTextEntry } from '$lib/ui/typing.js';
  import UnsentDrafts from '$lib/ui/UnsentDrafts.svelte';
  import OnDemand from '$lib/ui/OnDemand.svelte';
  import { syncViewWithUrl } from './url-sync.svelte.js';
  import ColumnHeaders from './ColumnHeaders.svelte';
  import { RunControls, setControls } from '$lib/run/controls.svelte.js';
  import ControlBar from './control-bar/ControlBar.svelte';
  import RunIntro from './RunIntro.svelte';
  import { OpenRun, setOpenRun } from '$lib/run/open-run.svelte.js';
  import RunHeader from './RunHeader.svelte';
  import { useRunShortcuts } from './shortcuts.js';
  import SidePanel from './SidePanel.svelte';
  import TurnDialogs from './TurnDialogs.svelte';
  import JumpToNewest from './turns/JumpToNewest.svelte';
  import TurnList from './turns/TurnList.svelte';
  import VariantBar from './VariantBar.svelte';

  /** From this width the panel fits beside three readable columns, so it starts open. */
  const WIDE_PX = 1360;

  let { run, actor, access }: { run: Run; actor: Actor; access: RunAccess } = $props();
  const openRun = setOpenRun(untrack(() => new OpenRun(run, actor, access)));
  const controls = setControls(new RunControls(openRun));
  const isComparison = openRun.run.kind === 'comparison';
  if (innerWidth >= WIDE_PX) openRun.view.panel = isComparison ? 'summary' : 'comments';

  providePresence(openRun);
  provideRunNotes(openRun);
  provideReview();

  onMount(() => openRun.connect());
  // Focus the scroller, so that the arrow and page keys work without a click. A restored draft keeps the focus.
  onMount(() => {
    if (!isTextEntry(document.activeElement)) openRun.scroller?.focus({ preventScroll: true });
  });
  $effect(() => void (openRun.me = actor));
  syncViewWithUrl(openRun);
  // A word diff is between two answers, so switching it on narrows the grid to a variant that differs.
  $effect(() => {
    if (!openRun.view.diff || !openRun.showsGrid) return;
    untrack(() => openRun.showVariant(variantsDifferingAt(openRun.run, openRun.view.turn)[0] ?? 'variant'));
  });
  useRunShortcuts(openRun, controls);
</script>

<div class="fill">
  <RunHeader />
  <RunBanners />
  {#if !openRun.can('review')}
    <UnsentDrafts drafts={draftsOn(links.run(openRun.run.id))} reason="You can no longer write here." inset />
  {/if}
  <div class="body">
    <div class={['stage', { large: openRun.view.large }]}>
      <section class="scroller" aria-label="Conversation" tabindex="-1" bind:this={openRun.scroller}>
        <div
          class={[
            'content',
            { single: !isComparison, several: openRun.hasSeveralVariants, grid: openRun.showsGrid },
          ]}
          style:--count={openRun.columns.length}
        >
          {#if isComparison}<RunIntro />{/if}
          {#if openRun.hasSeveralVariants}<VariantBar />{/if}
          {#if !openRun.showsGrid}<ColumnHeaders />{/if}
          <TurnList />
          {#if !isComparison || openRun.run.status !== 'pending'}<OnDemand
              module={import('$lib/features/analysis/RunAnalyses.svelte')}
            >
              {#snippet children(RunAnalyses)}
                <RunAnalyses />
              {/snippet}
            </OnDemand>
          {/if}
          <AnnotationLayer />
        </div>
      </section>
      {#if isComparison}
        <JumpToNewest />
        <ControlBar />
      {/if}
      <FollowingFrame />
    </div>
    <SidePanel />
  </div>
</div>
<PresenceLayer />
<TurnDialogs />

<style>
  .body {
    position: relative;
    display: flex;
    flex: 1;
    min-height: 0;
  }
  .stage {
    position: relative;
    display: flex;
    flex: 1;
    flex-direction: column;
    min-width: 0;
    font-size: var(--text-md);
  }
  .large {
    --text-xs: 0.9375rem;
    --text-sm: 1rem;
    --text-md: 1.25rem;
    --text-lg: 1.375rem;
    --text-xl: 1.5rem;

    :global(.btn) {
      --height: 44px;
    }
    :global(.btn.sm) {
      --height: 34px;
    }
  }
  .scroller {
    position: relative;
    flex: 1;
    min-height: 0;
    padding-inline: var(--gutter);
    overflow: hidden auto;
    outline: none;
  }
  .content {
    --columns: repeat(var(--count), minmax(0, 1fr));
    --heads-height: calc(var(--text-md) * 5.9);
    --picker-height: 0px;
    --heads-cover: calc(var(--picker-height) + var(--heads-height));
    position: relative;
    max-width: 1900px;
    margin-inline: auto;
    padding-bottom: var(--space-5);
    container: turns / inline-size;
  }
  .several {
    --picker-height: calc(var(--text-md) * 3.5);
  }

  .grid {
    --columns: repeat(auto-fill, minmax(min(19em, 100%), 1fr));
    --heads-height: 0px;
  }

  .single {
    --heads-height: calc(var(--text-md) * 4.2);
    max-width: 880px;
  }
</style>
