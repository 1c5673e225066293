import type { Review } from '../../review/index.js';
import type { Entrance } from '../entrance.js';
import type { Route } from '../route.js';
import { accessRoutes } from './review-access.js';
import { commentRoutes } from './review-comments.js';
import { linkRoutes } from './review-links.js';
import { reportRoutes } from './review-report.js';
import { voteRoutes } from './review-votes.js';

export function reviewRoutes({ review, entrance }: { review: Review; entrance: Entrance }): Route[] {
  return [
    ...accessRoutes(review, entrance),
    ...linkRoutes(review, entrance),
    ...commentRoutes(review),
    ...voteRoutes(review),
    ...reportRoutes(review),
  ];
}
