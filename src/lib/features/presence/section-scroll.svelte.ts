import { untrack } from 'svelte';
import type { ScrollPosition } from '$lib/protocol/presence.js';
import type { Presence } from './presence.svelte.js';
import { positionIn, ScrollFollower, watchLayout } from './scroll-sync.js';
import { SEND_EVERY_MS, throttle } from './throttle.js';

/** Shares the scroll position of a page of labelled sections. Their labels are the same at any width and in any role. */
export function shareSectionScroll(presence: Presence, scroller: HTMLElement): void {
  const sections = () => [...scroller.querySelectorAll<HTMLElement>('section[aria-label]')];
  const find = (label: string) => sections().find(({ ariaLabel }) => ariaLabel === label) ?? null;

  function position(): ScrollPosition | null {
    const frame = scroller.getBoundingClientRect();
    const top = sections().find((section) => section.getBoundingClientRect().bottom > frame.top);
    return scroller.scrollTop > 0 && top?.ariaLabel
      ? positionIn(top.ariaLabel, top.getBoundingClientRect(), frame)
      : null;
  }

  $effect(() => {
    if (!presence.presenting) return;
    const send = throttle(SEND_EVERY_MS, () => {
      if (scroller.isConnected && presence.presenting) presence.present({ scroll: position() });
    });
    const stopWatching = watchLayout(scroller, send);
    scroller.addEventListener('scroll', send, { passive: true });
    return () => {
      stopWatching();
      scroller.removeEventListener('scroll', send);
    };
  });

  const json = $derived(JSON.stringify(presence.followedView?.scroll));
  const isFollowing = $derived(json !== undefined);
  $effect(() => {
    if (!isFollowing) return;
    const follower = new ScrollFollower({ find }, scroller, () => presence.stopFollowing());
    $effect(() => {
      if (json !== undefined) untrack(() => follower.moveTo(JSON.parse(json)));
    });
    return () => follower.stop();
  });
}
