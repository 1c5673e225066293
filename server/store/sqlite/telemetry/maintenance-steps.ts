import type { Settings } from '../../../../src/lib/protocol/settings.js';
import { VERSION } from '../../../util/package.js';
import { DERIVATION_VERSION } from '../../../telemetry/index.js';
import type { Connection } from './connection.js';
import type { IngestTransaction } from './ingest-transaction.js';
import type { LogRow } from './record-rows.js';
import { INDEXES } from './search-index.js';
import { readState, writeState, type Rederivation } from './state.js';
import { digest } from './shared-texts.js';

// Background work runs in small steps, one transaction each, so that ingest never waits long.
const ROWS_PER_STEP = { logs: 500, traces: 100, sessions: 50 };
const SPANS_PER_STEP = 500;
const PAGES_PER_MERGE = 500;

type Stage = Rederivation['stages'][number];

/** Starts deriving old records again, if the code or settings that derived them have changed. */
export function planRederivation(sql: Connection, { sessionKeys = [], prices = {} }: Settings): void {
  const before = readState(sql, 'derivedWith');
  const now = {
    reading: digest(JSON.stringify([DERIVATION_VERSION, sessionKeys])),
    // Each release may bring a newer table of prices.
    prices: digest(JSON.stringify([VERSION, prices])),
  };
  if (before?.reading === now.reading && before.prices === now.prices) return;
  writeState(sql, 'derivedWith', now);

  const stageOf = (name: Stage['name']): Stage => {
    return { name, after: 0, last: sql.value<number | null>(`SELECT max(id) FROM ${name}`) ?? 0 };
  };
  const unfinished = readState(sql, 'rederivation')?.stages.filter(({ name }) => name !== 'sessions') ?? [];
  const stages =
    before?.reading === now.reading
      ? [...unfinished, stageOf('sessions')]
      : [stageOf('logs'), stageOf('traces')];
  writeState(sql, 'rederivation', stages.some(({ after, last }) => after < last) ? { stages } : null);
}

/** Re-derives the next few rows of a stage, and returns the last id that is done. */
function advance(tx: IngestTransaction, { name, after, last }: Stage): number {
  const range = [after, ROWS_PER_STEP[name]];
  if (name === 'logs') {
    const rows = tx.sql.all<LogRow & { trace_id: string | null }>(
      'SELECT l.*, t.trace_id FROM logs l LEFT JOIN traces t ON t.id = l.trace WHERE l.id > ? ORDER BY l.id LIMIT ?',
      ...range,
    );
    for (const row of rows) tx.reassignLog(row);
    return rows.at(-1)?.id ?? last;
  }
  const key = name === 'traces' ? 'trace_id' : 'session_id';
  const query = `SELECT id, ${key} AS key FROM ${name} WHERE id > ? ORDER BY id LIMIT ?`;
  const rows = tx.sql.all<{ id: number; key: string }>(query, ...range);
  let spans = 0;
  for (const row of rows) {
    if (name === 'sessions') tx.reassemble(row.key);
    else if ((spans += tx.rederiveTrace(row.key)) >= SPANS_PER_STEP) return row.id;
  }
  return rows.at(-1)?.id ?? last;
}

export function rederiveSome(tx: IngestTransaction, { stages }: Rederivation): void {
  const isOpen = ({ after, last }: Stage) => after < last;
  const stage = stages.find(isOpen);
  if (stage) stage.after = Math.min(stage.last, advance(tx, stage));
  writeState(tx.sql, 'rederivation', stages.some(isOpen) ? { stages } : null);
}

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
  for (const table of ['session_terms', 'session_vectors', 'trimmed_sessions'])
    sql.run(`DELETE FROM ${table}`);
  for (const index of INDEXES) sql.run(`INSERT INTO ${index} (${index}) VALUES ('delete-all')`);
  sql.run('UPDATE hours SET version = version + 1');
  for (const name of ['counts', 'rederivation', 'removed'] as const) writeState(sql, name, null);
  writeState(sql, 'scrub', 'due');
}
