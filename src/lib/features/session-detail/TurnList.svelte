<script lang="ts">
  import { page } from '$app/state';
  import { updateQuery } from '$lib/client/update-query.js';
  import { useShortcuts } from '$lib/ui/shortcuts.svelte.js';
  import { tick, untrack, type Snippet } from 'svelte';
  import { Virtualizer, type VirtualizerHandle } from 'virtua/svelte';

  interface Props {
    count: number;
    /** The content's greatest width, in pixels. */
    width: number;
    /** Scrolls with the turns, above the first. */
    header?: Snippet;
    /** `retry` fetches the turn again, and keeps it in view as the turns around it arrive. */
    turn: Snippet<[index: number, retry: () => void]>;
    /** Resolves when a turn has been fetched. */
    load: (index: number) => Promise<unknown>;
  }

  // With this many turns or fewer, all stay mounted, so that the browser's search and selection work on them.
  const MAX_KEPT_MOUNTED = 30;
  // Without a fixed estimate, the list revises every row's height after the first paint, which can undo a
  // jump.
  const ESTIMATED_HEIGHT = 240;

  let { count, width, header, turn, load }: Props = $props();
  let list = $state<VirtualizerHandle>();
  let headerHeight = $state(0);
  let shown: number | null = null;

  const indexes = $derived(Array.from({ length: count }, (_, index) => index));
  let current = $derived.by(() => {
    const index = Number(page.url.searchParams.get('turn') ?? NaN);
    return Number.isInteger(index) && index >= 0 && index < count ? index : null;
  });

  /** Scrolls at once, and again when the turn has arrived, since that changes the heights around it. */
  async function scrollTo(index: number) {
    list?.scrollToIndex(index);
    await load(index);
    await tick();
    if (current === index) list?.scrollToIndex(index);
  }

  $effect(() => {
    if (list && current !== null && current !== shown) void untrack(() => scrollTo(current!));
    if (list) shown = current;
  });

  /** Writes the visible turn to the URL, so that Back, a reload or a link returns to it. */
  function followScroll() {
    if (!list) return;
    const top = list.getScrollOffset();
    const first = list.findItemIndex(top + 1);
    const last = list.findItemIndex(top + list.getViewportSize());
    if ((current ?? 0) >= first && (current ?? 0) <= last) return;
    shown = current = first;
    updateQuery({ turn: first }, 'replace');
  }

  /** The current turn, or -1 if there is none yet. */
  export const position = (): number => current ?? -1;

  export function show(index: number): void {
    shown = current = Math.max(0, Math.min(count - 1, index));
    void scrollTo(current);
    updateQuery({ turn: current }, 'replace');
  }

  useShortcuts('Conversation', [
    { keys: 'j', label: 'Next turn', run: () => show(position() + 1) },
    { keys: 'k', label: 'Previous turn', run: () => show(position() - 1) },
    { keys: 'Home', label: 'First turn', run: () => show(0) },
    { keys: 'End', label: 'Last turn', run: () => show(count - 1) },
  ]);
</script>

<section
  class="scroller"
  aria-label="Conversation"
  style:--width="{width}px"
  style:--digits={String(count).length}
>
  <div class="column" bind:offsetHeight={headerHeight}>{@render header?.()}</div>
  <Virtualizer
    bind:this={list}
    data={indexes}
    startMargin={headerHeight}
    bufferSize={600}
    itemSize={ESTIMATED_HEIGHT}
    onscrollend={followScroll}
    keepMounted={count <= MAX_KEPT_MOUNTED ? indexes : undefined}
  >
    {#snippet children(index)}
      <article
        class="column"
        aria-label="Turn {index + 1}"
        aria-current={index === current ? 'true' : undefined}
      >
        <button
          type="button"
          class="number num"
          aria-label="Go to turn {index + 1}"
          onclick={() => show(index)}
        >
          {index + 1}
        </button>
        <div class="grow">{@render turn(index, () => show(index))}</div>
      </article>
    {/snippet}
  </Virtualizer>
</section>

<style>
  .scroller {
    flex: 1;
    min-height: 0;
    padding-bottom: 64px;
    overflow-y: auto;
    overflow-anchor: none;
  }
  .column {
    display: flow-root;
    max-width: var(--width);
    margin-inline: auto;
    padding-inline: var(--gutter);
  }
  article.column {
    display: flex;
    align-items: flex-start;
    gap: var(--space-2);
    padding-block: var(--space-4) var(--space-2);
    /* The virtual list turns them off until just after a scroll, which would lose a quick click. */
    pointer-events: auto;
  }
  .number {
    flex: none;
    width: max(28px, var(--digits) * 1ch + 4px);
    height: 24px;
    margin-top: 8px;
    border-radius: var(--radius);
    color: var(--text-3);
    font-size: var(--text-sm);
    font-weight: 500;
    text-align: center;
  }
  .number:hover,
  [aria-current] .number {
    background: var(--accent-soft);
    color: var(--accent);
  }
  @media (max-width: 720px) {
    article.column {
      gap: 2px;
      padding-left: 2px;
    }
  }
</style>
