import type { Permission } from '$lib/protocol/access.js';

/** The first pattern that matches a route's id says what the page needs. The server checks each request anyway. */
const NEEDS: [RegExp, Permission | null][] = [
  [/^\/(login|join|signup)/, null],
  [/^\/(compare|experiments\/new)$/, 'replay'],
  [/^\/connect$/, 'ingest'],
  [/^\/settings/, 'configure'],
  [/^\/members$/, 'account'],
  // A link can open these, so the page finds out for itself.
  [/^\/(runs\/|traces\/|experiments\/|session$|side-by-side$|inbox$|$)/, 'connect'],
];

/** Null for a page that needs no login. */
export function neededFor(routeId: string): Permission | null {
  const rule = NEEDS.find(([pattern]) => pattern.test(routeId));
  return rule ? rule[1] : 'browse';
}
