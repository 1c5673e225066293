import { untrack } from 'svelte';
import { SvelteMap } from 'svelte/reactivity';
import type { Part } from '../protocol/presence.js';

// This is module state instead of context, because the page's presence bar is a sibling of the parts.
const readers = new SvelteMap<string, () => Part>();
let followed = $state.raw<Record<string, Part>>();

/**
 * Makes a tab strip or a fold part of what a presenter shows. Call it while a component initialises. `set` is
 * called only when the presenter's value changes, so whatever a follower opens stays open until then.
 */
export function sharePart(name: () => string | undefined, get: () => Part, set: (value: Part) => void): void {
  const key = $derived(name());
  const json = $derived(key && JSON.stringify(followed?.[key]));

  $effect(() => {
    const registered = key;
    if (!registered) return;
    untrack(() => readers.set(registered, get));
    return () => void (readers.get(registered) === get && readers.delete(registered));
  });
  $effect(() => {
    if (json) untrack(() => set(JSON.parse(json)));
  });
}

export const readParts = (): Record<string, Part> =>
  Object.fromEntries([...readers].map(([name, get]) => [name, get()]));

/** Applies a presenter's parts to this page. Undefined stops doing so. */
export function followParts(parts: Record<string, Part> | undefined): void {
  followed = parts;
}
