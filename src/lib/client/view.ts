import { goto } from '$app/navigation';
import { navigating } from '$app/state';
import { untrack } from 'svelte';
import { withQuery, type Query } from './api.js';

/** Changes some of the page's query, where its view is kept. Null removes a key. */
export function changeView(changes: Query, history: 'push' | 'replace' = 'push'): void {
  // Builds on a change that is still under way, and never cancels a move to another page.
  const { pathname, search } = untrack(() => navigating.to?.url) ?? location;
  if (pathname !== location.pathname) return;
  const current = new URLSearchParams(search);
  const kept = Object.fromEntries([...current.keys()].map((key) => [key, current.getAll(key)]));
  void goto(withQuery(pathname, { ...kept, ...changes }), {
    replaceState: history === 'replace',
    keepFocus: true,
    noScroll: true,
  });
}
