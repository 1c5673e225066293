import type { Sql } from '../sql.js';

/** Gives an arm's session every record of a trace. The first claim stands. */
export const claimTrace = (sql: Sql, traceId: string, sessionId: string): Promise<void> =>
  sql.insert('replay_traces', [[traceId, sessionId]], 'DO NOTHING');

/** The session that has claimed each of these traces, if any has. */
export async function claimsOf(sql: Sql, traceIds: string[]): Promise<Map<string, string>> {
  const query = 'SELECT trace_id, session_id FROM replay_traces WHERE trace_id IN ?';
  const rows = await sql.all<{ trace_id: string; session_id: string }>(query, traceIds);
  return new Map(rows.map(({ trace_id, session_id }) => [trace_id, session_id]));
}

export const replaysAmong = async (sql: Sql, sessionIds: string[]): Promise<Set<string>> =>
  new Set(
    await sql.column<string>('SELECT session_id FROM replay_sessions WHERE session_id IN ?', sessionIds),
  );

export const addReplayMarks = (sql: Sql, sessionIds: string[]): Promise<void> =>
  sql.insert(
    'replay_sessions',
    sessionIds.map((sessionId) => [sessionId]),
    'DO NOTHING',
  );
