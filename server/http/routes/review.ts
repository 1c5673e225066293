import type { Review } from '../../review/index.js';
import type { Address, Entrance } from '../entrance.js';
import type { Route } from '../route.js';

export function reviewRoutes(_parts: { review: Review; entrance: Entrance; address: Address }): Route[] {
  return [];
}
