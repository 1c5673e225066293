import type { Sql } from '../sql.js';
import { LONG_SESSION_TABLES } from './long-sessions.js';
import { clearIndexes } from './search/upkeep.js';
import { writeState } from './state.js';

const RECORD_TABLES = ['texts', 'traces', 'spans', 'logs', 'record_counts', 'trimmed_sessions', 'set_aside'];

const DERIVED_TABLES = [
  'trace_segments',
  'segment_keys',
  'sessions',
  'session_labels',
  'fragments',
  'fragment_parts',
  'turns',
  ...LONG_SESSION_TABLES,
];

/** The tables of both databases that a reset empties. Sets and replay marks stay. */
export const RESET_TABLES = [...RECORD_TABLES, ...DERIVED_TABLES];

/** Call in the transaction that empties the tables. */
export async function resetState(tx: Sql): Promise<void> {
  await clearIndexes(tx);
  for (const name of ['rederivation', 'removed'] as const) await writeState(tx, name, null);
}
