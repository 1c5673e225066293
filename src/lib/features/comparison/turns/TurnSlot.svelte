<script lang="ts">
  import { anchors } from '../anchors.js';
  import { getRoom } from '../room.svelte.js';
  import FoldedTurn from './FoldedTurn.svelte';
  import TurnRow from './TurnRow.svelte';

  interface Props {
    turn: number;
    newest: number;
    /** Leaves the row empty, at its last height, while it is far from the screen. */
    lazy: boolean;
  }

  const GUESSED_HEIGHT = { open: 220, folded: 46 };

  let { turn, newest, lazy }: Props = $props();
  const room = getRoom();
  let isNear = $state(false);
  let lastHeight = $state<number>();

  const isUpcoming = $derived(room.run.kind === 'comparison' && turn > newest);
  const isOpen = $derived(!isUpcoming || room.view.openTurns.has(turn));
  const isDrawn = $derived(!lazy || isNear || turn === newest || turn === room.view.turn);
  const height = $derived(lastHeight ?? GUESSED_HEIGHT[isOpen ? 'open' : 'folded']);

  function watchDistance(slot: HTMLElement) {
    if (!lazy || !room.scroller) return;
    const observer = new IntersectionObserver(
      (entries) => {
        const { isIntersecting, boundingClientRect } = entries.at(-1)!;
        if (isDrawn) lastHeight = boundingClientRect.height;
        isNear = isIntersecting || slot.contains(document.activeElement);
      },
      { root: room.scroller, rootMargin: '150% 0px' },
    );
    observer.observe(slot);
    return () => observer.disconnect();
  }
</script>

<li
  class={{ folded: !isOpen }}
  data-anchor={anchors.row(turn)}
  style:height={isDrawn ? null : `${height}px`}
  {@attach watchDistance}
>
  {#if isDrawn && isOpen}
    <TurnRow {turn} {isUpcoming} />
  {:else if isDrawn}
    <FoldedTurn {turn} />
  {/if}
</li>

<style>
  li {
    padding-bottom: var(--space-3);
    scroll-margin-top: var(--heads-height);
  }
  .folded {
    padding-bottom: 6px;
  }
</style>
