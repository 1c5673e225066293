import type { Sql } from '../sql.js';

/** The sessions that each of these traces is in. */
export const sessionsOfTraces = (
  sql: Sql,
  traces: number[],
): Promise<{ trace: number; session_id: string }[]> =>
  sql.all(
    `SELECT f.trace, s.session_id FROM fragments f JOIN sessions s ON s.id = f.session
     WHERE f.trace IN ? ORDER BY f.trace, s.id`,
    traces,
  );

export const hasSession = async (sql: Sql, sessionId: string): Promise<boolean> =>
  (await sql.value('SELECT 1 FROM sessions WHERE session_id = ?', sessionId)) !== undefined;

/** Those of the sessions that are stored. */
export const sessionsAmong = (sql: Sql, sessionIds: string[]): Promise<string[]> =>
  sql.column('SELECT session_id FROM sessions WHERE session_id IN ?', sessionIds);

export const traceIdsOfSessions = (sql: Sql, sessionIds: string[]): Promise<string[]> =>
  sql.column(
    `SELECT DISTINCT t.trace_id FROM sessions s JOIN fragments f ON f.session = s.id JOIN traces t ON t.id = f.trace
     WHERE s.session_id IN ?`,
    sessionIds,
  );
