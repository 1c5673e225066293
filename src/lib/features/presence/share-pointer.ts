import type { Presence } from './presence.svelte.js';
import { currentSelection, pointAt } from './text-positions.js';
import { SEND_EVERY_MS, throttle } from './throttle.js';

/** Broadcasts this user's pointer and text selection. Returns a function that stops doing so. */
export function sharePointer(presence: Presence, scroller: HTMLElement): () => void {
  const listening = new AbortController();
  const options = { passive: true, signal: listening.signal };
  let mouse: { x: number; y: number } | null = null;
  let hasSelection = false;

  const sendPointer = throttle(SEND_EVERY_MS, () => {
    presence.update({ pointer: mouse && pointAt(mouse.x, mouse.y) });
  });
  const moveTo = (place: typeof mouse) => {
    mouse = place;
    sendPointer();
  };
  const sendSelection = throttle(SEND_EVERY_MS, () => {
    const selection = listening.signal.aborted ? null : currentSelection();
    if (selection || hasSelection) presence.update({ selection });
    hasSelection = selection !== null;
  });

  scroller.addEventListener('pointermove', ({ clientX: x, clientY: y }) => moveTo({ x, y }), options);
  scroller.addEventListener('pointerleave', () => moveTo(null), options);
  // Scrolling changes what is under the mouse, even if the mouse does not move.
  scroller.addEventListener('scroll', () => mouse && sendPointer(), options);
  document.addEventListener('visibilitychange', () => moveTo(null), options);
  document.addEventListener('selectionchange', sendSelection, options);

  return () => {
    listening.abort();
    moveTo(null);
    sendSelection();
  };
}
