<script lang="ts">
  import EmptyState from '$lib/ui/EmptyState.svelte';
  import { formatDuration } from '$lib/ui/format.js';
  import { useShortcuts } from '$lib/ui/shortcuts.svelte.js';
  import { untrack } from 'svelte';
  import { Virtualizer, type VirtualizerHandle } from 'virtua/svelte';
  import SpanRow from './SpanRow.svelte';
  import type { TraceView } from './trace-view.svelte.js';

  const ROW_HEIGHT = 28;

  let { view }: { view: TraceView } = $props();
  let list = $state<VirtualizerHandle>();

  const shownId = $derived(view.selectedIndex >= 0 ? view.selectedId : null);

  // Scroll when the selected span changes, but not when its row number does: arriving spans must not move a
  // user who has scrolled away.
  $effect(() => {
    if (shownId && list) untrack(() => scrollToSelected(list!));
  });

  function scrollToSelected(handle: VirtualizerHandle) {
    const offset = view.selectedIndex * ROW_HEIGHT - handle.getScrollOffset();
    const near = offset > -2 * ROW_HEIGHT && offset < handle.getViewportSize() + ROW_HEIGHT;
    handle.scrollToIndex(view.selectedIndex, { align: near ? 'nearest' : 'center' });
  }

  useShortcuts('Trace', [
    { keys: ['j', 'ArrowDown'], label: 'Next span', run: () => view.step(1) },
    { keys: ['k', 'ArrowUp'], label: 'Previous span', run: () => view.step(-1) },
    { keys: ['h', 'ArrowLeft'], label: 'Fold, or go to the parent', run: () => view.foldOrAscend() },
    { keys: ['l', 'ArrowRight'], label: 'Unfold', run: () => view.unfoldOrDescend() },
    { keys: 'e', label: 'Next error', run: () => view.nextFailure() },
    {
      keys: 'z',
      label: 'Zoom to the span, or back out',
      run: () => view.zoomTo(view.zoomed ? null : view.selectedId),
    },
    { keys: 'Escape', label: 'Close the span', run: () => view.select(null) },
  ]);
</script>

<div class="waterfall fill">
  <div class="axis eyebrow" aria-hidden="true">
    <span class="name">Span</span>
    <span class="duration">Duration</span>
    <span class="ticks num">
      {#each view.isTimed ? [0, 0.5, 1] : [] as share (share)}<span>
          {formatDuration(view.window.startMs + share * view.window.durationMs)}
        </span>{:else}<span>No durations were recorded</span>{/each}
    </span>
  </div>
  {#if view.rows.length > 0}
    <div
      class="rows"
      role="tree"
      aria-label="Spans"
      tabindex="0"
      aria-activedescendant={shownId && `span-${shownId}`}
    >
      <Virtualizer
        bind:this={list}
        data={view.rows}
        getKey={(row) => row.node.span.span_id}
        itemSize={ROW_HEIGHT}
        keepMounted={shownId ? [view.selectedIndex] : undefined}
      >
        {#snippet children(row)}<SpanRow {row} {view} />{/snippet}
      </Virtualizer>
    </div>
  {:else if view.query}
    <EmptyState title="No span has that in its name" description="Try fewer letters." />
  {:else}
    <EmptyState title="No spans yet" description="Only logs have arrived for this trace." />
  {/if}
</div>

<style>
  .waterfall {
    --columns: minmax(190px, 4fr) 72px minmax(0, 5fr);
    flex: 1;
  }
  .axis {
    display: grid;
    flex: none;
    grid-template-columns: var(--columns);
    padding: 5px var(--space-4) 5px var(--space-2);
    overflow: hidden;
    border-bottom: 1px solid var(--border);
  }
  .axis,
  .rows {
    scrollbar-gutter: stable;
  }
  .name {
    padding-left: 22px;
  }
  .duration {
    padding-right: var(--space-3);
    text-align: right;
  }
  .ticks {
    display: flex;
    justify-content: space-between;
  }
  .rows {
    flex: 1;
    overflow-y: auto;
    outline-offset: -2px;
  }
  .rows[aria-activedescendant] {
    outline: none;
  }
  @media (max-width: 720px) {
    .ticks {
      justify-content: flex-end;
    }
    .ticks > :not(:last-child) {
      display: none;
    }
  }
</style>
