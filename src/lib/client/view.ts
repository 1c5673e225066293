import { goto } from '$app/navigation';
import { withQuery, type Query } from './api.js';

/** Changes some of the page's query, where its view is kept. Null removes a key. */
export function changeView(changes: Query, history: 'push' | 'replace' = 'push'): void {
  const current = new URLSearchParams(location.search);
  const kept = Object.fromEntries([...current.keys()].map((key) => [key, current.getAll(key)]));
  void goto(withQuery(location.pathname, { ...kept, ...changes }), {
    replaceState: history === 'replace',
    keepFocus: true,
    noScroll: true,
  });
}
