import { hint } from '../hint.js';
import type { Sql } from '../sql.js';

/** SQLite would rather go through all the logs that have no trace, by the index of traces. */
const looseLogs = (sql: Sql) => `logs ${hint(sql, 'INDEXED BY loose_logs_by_arrival')} WHERE trace IS NULL`;

export interface Aged<Id> {
  id: Id;
  start_ms: number;
}

export const sessionsEndedBefore = (sql: Sql, ms: number, limit: number): Promise<Aged<string>[]> =>
  sql.all(
    'SELECT session_id AS id, start_ms FROM sessions WHERE start_ms < ? AND end_ms < ? ORDER BY start_ms LIMIT ?',
    ms,
    ms,
    limit,
  );

/** Traces that are in no session, began by `startMs`, and ended before `ms`. */
export const looseTracesEndedBefore = (
  sql: Sql,
  startMs: number,
  ms: number,
  limit: number,
): Promise<Aged<string>[]> =>
  sql.all(
    `SELECT trace_id AS id, start_ms FROM traces t
     WHERE start_ms <= ? AND CAST(end_time_unix_nano AS DOUBLE PRECISION) / 1e6 < ?
       AND NOT EXISTS (SELECT 1 FROM fragments WHERE trace = t.id)
     ORDER BY start_ms LIMIT ?`,
    startMs,
    ms,
    limit,
  );

export const looseLogsBefore = (sql: Sql, ms: number, limit: number): Promise<Aged<number>[]> =>
  sql.all(
    'SELECT id, time_ms AS start_ms FROM logs WHERE trace IS NULL AND time_ms < ? ORDER BY time_ms LIMIT ?',
    ms,
    limit,
  );

export async function oldestArrival(sql: Sql): Promise<number | null> {
  const query = `SELECT min(arrival) FROM (SELECT min(first_arrival) AS arrival FROM traces
    UNION ALL SELECT min(arrival) FROM ${looseLogs(sql)}) oldest`;
  return (await sql.value<number | null>(query)) ?? null;
}

export const looseLogsUpTo = (sql: Sql, arrival: number): Promise<number[]> =>
  sql.column(`SELECT id FROM ${looseLogs(sql)} AND arrival <= ?`, arrival);

/**
 * The sessions that have a record which arrived up to `arrival`, each with the arrival of its last. A trace that was
 * set aside counts with its first, because it goes whole.
 */
export const sessionsBegunBy = (sql: Sql, arrival: number): Promise<{ id: number; last: number }[]> =>
  sql.all(
    `SELECT f.session AS id, max(CASE WHEN a.id IS NULL THEN t.last_arrival ELSE t.first_arrival END) AS last
     FROM fragments f JOIN traces t ON t.id = f.trace LEFT JOIN set_aside a ON a.kind = 'trace' AND a.id = t.trace_id
     WHERE f.session IN (SELECT session FROM fragments WHERE trace IN (SELECT id FROM traces WHERE first_arrival <= ?))
     GROUP BY f.session`,
    arrival,
  );

/** The traces that began by `due`, and the traces of `sessions` that can go whole by `horizon`. */
export const tracesToTrim = (sql: Sql, due: number, horizon: number, sessions: number[]): Promise<string[]> =>
  sql.column(
    `SELECT trace_id FROM traces WHERE first_arrival <= ?
     UNION SELECT t.trace_id FROM fragments f JOIN traces t ON t.id = f.trace
     WHERE f.session IN ? AND (t.last_arrival + 0 <= ?
       OR t.first_arrival + 0 <= ? AND t.trace_id IN (SELECT id FROM set_aside WHERE kind = 'trace'))`,
    due,
    sessions,
    horizon,
    horizon,
  );
