import type { ReviewStore } from '../../review-store.js';
import type { Database } from '../database.js';

export function sqliteReviewStore(_db: Database): ReviewStore {
  return {};
}
