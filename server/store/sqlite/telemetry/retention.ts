import type { Settings } from '../../../../src/lib/protocol/settings.js';
import type { Connection } from './connection.js';
import type { IngestTransaction } from './ingest-transaction.js';
import { isSetAside } from './set-aside.js';
import { readState, writeState } from './state.js';
import type { TraceKeys } from './stored-trace.js';
import { markAsTrimmed } from './trimmed-sessions.js';

export const DAY_MS = 86_400_000;
export const MEGABYTE = 1024 * 1024;

const PER_STEP = { sessions: 20, traces: 100, logs: 500, records: 200 };
/**
 * A step of retention by size never reaches past this share of the records, counted from the oldest. A session that
 * goes on beyond it is trimmed that far at once, since every trim assembles it again.
 */
const OLDEST_SHARE = 0.1;

/** One step of retention. It returns how many whole sessions it removed. */
export type Removal = (tx: IngestTransaction) => number;

interface Expired {
  sessions: { session_id: string }[];
  traces: { id: number; trace_id: string }[];
  logs: { id: number }[];
}

/** Finds the oldest few sessions that ended before `beforeMs`, and likewise traces and logs that have no session. */
function endedBefore(sql: Connection, beforeMs: number): Expired {
  const limit = PER_STEP.sessions;
  const sessions = sql.all<{ session_id: string; start_ms: number }>(
    'SELECT session_id, start_ms FROM sessions WHERE start_ms < @beforeMs AND end_ms < @beforeMs ORDER BY start_ms LIMIT @limit',
    { beforeMs, limit },
  );
  const traces = sql.all<{ id: number; trace_id: string; start_ms: number }>(
    `SELECT id, trace_id, start_ms FROM traces t
     WHERE start_ms <= ? AND end_time_unix_nano / 1e6 < ? AND NOT EXISTS (SELECT 1 FROM fragments WHERE trace = t.id)
     ORDER BY start_ms LIMIT ?`,
    sessions.at(-1)?.start_ms ?? beforeMs,
    beforeMs,
    PER_STEP.traces,
  );
  const logs = sql.all<{ id: number; start_ms: number }>(
    'SELECT id, time_ms AS start_ms FROM logs WHERE trace IS NULL AND time_ms < ? ORDER BY time_ms LIMIT ?',
    beforeMs,
    PER_STEP.logs,
  );
  // Use one cutoff for all three kinds, so that nothing is deleted while something older remains.
  const cutoff = Math.min(
    sessions[limit - 1]?.start_ms ?? Infinity,
    traces[PER_STEP.traces - 1]?.start_ms ?? Infinity,
    logs[PER_STEP.logs - 1]?.start_ms ?? Infinity,
  );
  const reached = (row: { start_ms: number }) => row.start_ms <= cutoff;
  return { sessions: sessions.filter(reached), traces: traces.filter(reached), logs: logs.filter(reached) };
}

function byAge(sql: Connection, maxAgeDays: number): Removal | null {
  const { sessions, traces, logs } = endedBefore(sql, Date.now() - maxAgeDays * DAY_MS);
  if (sessions.length + traces.length + logs.length === 0) return null;
  return (tx) => {
    tx.removeSessions(sessions.map(({ session_id }) => session_id));
    for (const { id, trace_id } of traces) tx.removeTrace(id, trace_id);
    for (const { id } of logs) tx.removeLog(id);
    return sessions.length;
  };
}

function bySize(sql: Connection, maxSizeMb: number): Removal | null {
  const excess = 1 - (maxSizeMb * MEGABYTE) / sql.usedBytes();
  if (excess <= 0) return null;
  const oldest = sql.value<number | null>(
    `SELECT min(arrival) FROM (SELECT min(first_arrival) AS arrival FROM traces
     UNION ALL SELECT min(arrival) FROM logs INDEXED BY loose_logs_by_arrival WHERE trace IS NULL)`,
  );
  if (oldest == null) return null;
  const { spans = 0, logs = 0 } = readState(sql, 'counts') ?? {};
  const horizon = oldest + Math.floor((spans + logs) * OLDEST_SHARE);
  // Scale the step to the excess, so that a small store does not lose many sessions over a few bytes.
  const due = Math.min(
    horizon,
    oldest + Math.min(PER_STEP.records, Math.floor(((spans + logs) * excess) / 2)),
  );

  const sessions = sql.all<{ id: number; last: number }>(
    `SELECT f.session AS id, max(iif(a.id IS NULL, t.last_arrival, t.first_arrival)) AS last
     FROM fragments f JOIN traces t ON t.id = f.trace LEFT JOIN set_aside a ON a.kind = 'trace' AND a.id = t.trace_id
     WHERE f.session IN (SELECT session FROM fragments WHERE trace IN (SELECT id FROM traces WHERE first_arrival <= ?))
     GROUP BY f.session`,
    due,
  );
  const traces = sql.all<TraceKeys>(
    `SELECT * FROM traces WHERE first_arrival <= @due
     UNION SELECT t.* FROM json_each(@sessions) j JOIN fragments f ON f.session = j.value JOIN traces t ON t.id = f.trace
     WHERE t.last_arrival <= @horizon
       OR t.first_arrival <= @horizon AND t.trace_id IN (SELECT id FROM set_aside WHERE kind = 'trace')`,
    { due, horizon, sessions: JSON.stringify(sessions.map(({ id }) => id)) },
  );
  const looseLogs = sql.column<number>(
    'SELECT id FROM logs INDEXED BY loose_logs_by_arrival WHERE trace IS NULL AND arrival <= ?',
    due,
  );
  // Trimming reads what is left, so a trace that cannot be read goes whole.
  const cutOf = (trace: TraceKeys) => (isSetAside(sql, trace.trace_id) ? trace.last_arrival : horizon);
  return (tx) => {
    // The mark of a session that has nothing left goes with it.
    markAsTrimmed(
      sql,
      traces.flatMap((trace) => tx.trimTrace(trace, cutOf(trace))),
    );
    for (const id of looseLogs) tx.removeLog(id);
    return sessions.filter(({ last }) => last <= horizon).length;
  };
}

/** Returns the next step of retention, or null when the store is within its limits. */
export function findExpired(
  sql: Connection,
  { maxAgeDays, maxSizeMb }: NonNullable<Settings['retention']>,
): Removal | null {
  // Age comes first, since what it removes may bring the size within its limit.
  return (
    (maxAgeDays === undefined ? null : byAge(sql, maxAgeDays)) ??
    (maxSizeMb === undefined ? null : bySize(sql, maxSizeMb))
  );
}

/** Takes the step, and adds what went to the totals that the status reports. */
export function removeExpired(tx: IngestTransaction, removal: Removal): void {
  const sessions = removal(tx);
  const before = readState(tx.sql, 'removed') ?? { sessions: 0, spans: 0, logs: 0 };
  writeState(tx.sql, 'removed', {
    sessions: before.sessions + sessions,
    spans: before.spans - tx.counts.spans,
    logs: before.logs - tx.counts.logs,
    lastAt: new Date().toISOString(),
  });
}
