import type { ReviewStore } from '../../review-store.js';
import type { Database } from '../database.js';
import { sqliteAccessStore } from './access.js';
import { sqliteCommentStore } from './comments.js';
import { sqliteVoteStore } from './votes.js';

export function sqliteReviewStore(db: Database): ReviewStore {
  return { access: sqliteAccessStore(db), comments: sqliteCommentStore(db), votes: sqliteVoteStore(db) };
}
