import { untrack } from 'svelte';
import type { SvelteSet } from 'svelte/reactivity';
import type { OpenRun } from '$lib/run/open-run.svelte.js';
import type { PresenterView } from '$lib/protocol/presence.js';
import type { Presence } from './presence.svelte.js';
import { ScrollFollower, scrollPositionOf, watchLayout } from './scroll-sync.js';
import { SEND_EVERY_MS, throttle } from './throttle.js';

const RESTORE_MS = 500;
/** Opening something shifts the presenter's page, which for this long does not count as scrolling. */
const OPENING_MS = 500;

/** Up to this width the side panel covers the conversation. */
const isNarrow = () => matchMedia('(max-width: 720px)').matches;

function replaceItems<Item>(set: SvelteSet<Item>, items: Item[]): void {
  for (const item of set) if (!items.includes(item)) set.delete(item);
  for (const item of items) set.add(item);
}

function restore(
  openRun: OpenRun,
  scroller: HTMLElement,
  { turn, diff, variant = null, openTools, openTurns, openTexts = [], panel, scroll }: PresenterView,
) {
  Object.assign(openRun.view, { turn, diff, variant, tailing: false });
  replaceItems(openRun.view.openTools, openTools);
  if (panel !== undefined) openRun.view.panel = panel;
  replaceItems(openRun.view.openTurns, openTurns);
  replaceItems(openRun.view.openTexts, openTexts);
  const follower = new ScrollFollower(openRun, scroller, () => follower.stop());
  follower.moveTo(scroll);
  setTimeout(() => follower.stop(), RESTORE_MS);
}

/** Broadcasts this user's view while they present. When they return from a trace, it first restores their view. */
export function presentRun(presence: Presence, openRun: OpenRun, scroller: HTMLElement): void {
  const { view } = openRun;
  const { presentedView } = presence;
  // Only a view of this page has `panel`. One without it is of a run that the presenter has just opened.
  untrack(
    () =>
      presence.presenting && presentedView?.panel !== undefined && restore(openRun, scroller, presentedView),
  );

  $effect(() => {
    if (!presence.presenting) return;
    presence.present({
      turn: view.turn,
      diff: view.diff,
      variant: view.variant,
      panel: view.panel,
      openTools: [...view.openTools],
      openTurns: [...view.openTurns],
      openTexts: [...view.openTexts],
    });
  });

  $effect(() => {
    if (!presence.presenting) return;
    const send = throttle(SEND_EVERY_MS, () => {
      if (scroller.isConnected && presence.presenting)
        presence.present({ scroll: scrollPositionOf(openRun, scroller) });
    });
    $effect(() => {
      void view.turn;
      untrack(send);
    });
    const stopWatching = watchLayout(scroller, send);
    scroller.addEventListener('scroll', send, { passive: true });
    return () => {
      stopWatching();
      scroller.removeEventListener('scroll', send);
    };
  });
}

/** Applies the presenter's view while this user follows. */
export function followRun(presence: Presence, openRun: OpenRun, scroller: HTMLElement): void {
  const { view } = openRun;
  const isFollowing = $derived(presence.followedView !== null);

  /** Calls `copy` only when that part changes, so that whatever the follower unfolds stays open until then. */
  function track<Part extends keyof PresenterView>(part: Part, copy: (value: PresenterView[Part]) => void) {
    const json = $derived(JSON.stringify(presence.followedView?.[part]));
    $effect(() => {
      if (json !== undefined) untrack(() => copy(JSON.parse(json)));
    });
  }

  $effect(() => {
    if (!isFollowing) return;
    const follower = new ScrollFollower(openRun, scroller, () => presence.stopFollowing());
    let presenterTurn = -1;
    let openedAt = -Infinity;
    let hasCaughtUp = false;

    /** A narrow screen stacks the columns, so what the presenter has just opened may be far below. */
    function open(set: SvelteSet<string>, anchors: string[]) {
      const opened = anchors.findLast((anchor) => !set.has(anchor));
      replaceItems(set, anchors);
      if (!opened || !isNarrow() || !hasCaughtUp) return;
      openedAt = performance.now();
      follower.moveTo({ anchor: opened, y: 0, at: 0.1 });
    }

    track('turn', (turn) => {
      view.turn = presenterTurn = turn;
      openedAt = -Infinity;
      if (isNarrow()) view.panel = null;
    });
    // A wide screen has the panel open all the time, so a narrow one shows it only when the presenter turns to it.
    track('panel', (panel) => {
      if (hasCaughtUp || !isNarrow()) view.panel = panel ?? null;
    });
    track('variant', (variant) => (view.variant = openRun.variants.find((name) => name === variant) ?? null));
    track('diff', (diff) => (view.diff = diff));
    track('openTurns', (turns) => replaceItems(view.openTurns, turns));
    track('scroll', (scroll) => {
      if (performance.now() - openedAt > OPENING_MS) follower.moveTo(scroll);
    });
    track('openTools', (anchors) => open(view.openTools, anchors));
    track('openTexts', (anchors = []) => open(view.openTexts, anchors));
    // Effects run in order, so this comes after the first copy of every part.
    $effect(() => void (hasCaughtUp = true));

    $effect(() => {
      if (view.tailing) view.tailing = false;
      if (view.turn === presenterTurn) return;
      if (follower.isSettling) view.turn = presenterTurn;
      else untrack(() => presence.stopFollowing());
    });

    return () => follower.stop();
  });
}
