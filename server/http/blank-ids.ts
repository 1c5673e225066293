import { fieldName } from '../../src/lib/domain/field-wording.js';
import type { Route } from './route.js';

/**
 * Names the id that is blank in an address that no route took, such as `/api/comparison-run//comments`. Returns
 * null if the address would fit no route even with its ids.
 */
export function blankIdIn(routes: Route[], method: string, path: string): string | null {
  const given = path.split('/');
  for (const route of routes) {
    const wanted = route.path.split('/');
    if (route.method !== method.toLowerCase() || given.length !== wanted.length) continue;
    if (!wanted.every((segment, at) => segment.startsWith(':') || segment === given[at])) continue;
    const blank = wanted.find((segment, at) => segment.startsWith(':') && given[at] === '');
    if (blank) return fieldName(blank.slice(1));
  }
  return null;
}
