import type { Sql } from '../sql.js';
import { withName, type SpanRow } from './records.js';

export type RootRow = SpanRow & { trace_id: string; owner: string };

/** The root spans of these sessions' traces. `owner` is the session. */
export async function rootSpansOf(sql: Sql, sessionIds: string[]): Promise<RootRow[]> {
  const rows = await sql.all<RootRow>(
    `SELECT p.*, t.trace_id, s.session_id AS owner
     FROM sessions s JOIN fragments f ON f.session = s.id JOIN traces t ON t.id = f.trace JOIN spans p ON p.trace = t.id
     WHERE s.session_id IN ? AND p.parent_span_id IS NULL`,
    sessionIds,
  );
  return rows.map((row) => withName(sql, row));
}

export const sessionExtents = (
  sql: Sql,
  sessionIds: string[],
): Promise<{ session_id: string; end_ms: number; turn_count: number }[]> =>
  sql.all(
    'SELECT session_id, end_ms, turn_count FROM sessions WHERE session_id IN ? ORDER BY session_id',
    sessionIds,
  );
