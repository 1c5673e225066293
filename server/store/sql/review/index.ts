import type { ReviewStore } from '../../review-store.js';
import type { Sql } from '../sql.js';
import { accessStore } from './access.js';
import { commentStore } from './comments.js';
import { voteStore } from './votes.js';

export function reviewStore(sql: Sql): ReviewStore {
  return { access: accessStore(sql), comments: commentStore(sql), votes: voteStore(sql) };
}
