import type { Connection } from './connection.js';
import { INDEXES } from './search-index.js';
import { readState, writeState } from './state.js';

// Background work runs in small steps, one transaction each, so that ingest never waits long.
const PAGES_PER_MERGE = 500;

/** Merges a few pages of the full-text indexes, and returns whether there was anything to merge. */
export function mergeIndexes(sql: Connection, which: 'all' | 'overdue'): boolean {
  const changes = () => sql.value<number>('SELECT total_changes()') ?? 0;
  // A negative count starts a merge of all segments. A positive one continues it, or runs the merges that FTS5 finds
  // due.
  const pages = which === 'all' ? -PAGES_PER_MERGE : PAGES_PER_MERGE;
  const before = changes();
  for (const index of INDEXES) {
    sql.run(`INSERT INTO ${index} (${index}, rank) VALUES ('merge', CAST(? AS INTEGER))`, pages);
  }
  return changes() - before > INDEXES.length;
}

/** Does one step of erasing deleted words, which stay in a full-text index until their segment is merged. */
export function scrubSome(sql: Connection): void {
  const merged = mergeIndexes(sql, readState(sql, 'scrub') === 'due' ? 'all' : 'overdue');
  writeState(sql, 'scrub', merged ? 'merging' : null);
}

export function removeEverything(sql: Connection): void {
  for (const table of ['texts', 'traces', 'spans', 'logs', 'sessions', 'session_labels', 'fragments']) {
    sql.run(`DELETE FROM ${table}`);
  }
  for (const table of ['session_terms', 'session_vectors', 'trimmed_sessions', 'set_aside'])
    sql.run(`DELETE FROM ${table}`);
  for (const index of INDEXES) sql.run(`INSERT INTO ${index} (${index}) VALUES ('delete-all')`);
  sql.run('UPDATE hours SET version = version + 1');
  for (const name of ['counts', 'rederivation', 'removed'] as const) writeState(sql, name, null);
  writeState(sql, 'scrub', 'due');
}
