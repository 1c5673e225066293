import type { Sql } from '../sql.js';
import type { RederivationStage } from './state.js';

export interface PendingRow {
  id: number;
  /** The id of the session, or of the trace. A log may have no trace. */
  key: string | null;
  /** How many records the trace has, or how many turns the session has. */
  size: number;
}

const ROWS = {
  logs: `SELECT r.id, t.trace_id AS key, coalesce(t.span_count, 0) AS size
    FROM logs r LEFT JOIN traces t ON t.id = r.trace`,
  traces: `SELECT id, trace_id AS key, span_count + (SELECT count(*) FROM logs WHERE trace = r.id) AS size
    FROM traces r`,
  sessions: 'SELECT id, session_id AS key, turn_count AS size FROM sessions r',
};

export const pendingRows = (
  sql: Sql,
  { name, after, last }: RederivationStage,
  limit: number,
): Promise<PendingRow[]> =>
  sql.all(`${ROWS[name]} WHERE r.id > ? AND r.id <= ? ORDER BY r.id LIMIT ?`, after, last, limit);

/** A stage that has all of a table's rows before it. */
export async function newStage(sql: Sql, name: RederivationStage['name']): Promise<RederivationStage> {
  const from = ((await sql.value<number | null>(`SELECT min(id) FROM ${name}`)) ?? 1) - 1;
  return {
    name,
    from,
    after: from,
    last: (await sql.value<number | null>(`SELECT max(id) FROM ${name}`)) ?? 0,
  };
}
