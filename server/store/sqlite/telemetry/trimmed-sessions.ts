import type { Session } from '../../../../src/lib/protocol/conversation.js';
import type { Connection } from './connection.js';

/** Notes that retention removed records. `owners` has the session of each record. */
export function markAsTrimmed(sql: Connection, owners: (string | null)[]): void {
  sql.run(
    `INSERT INTO trimmed_sessions
     SELECT value, count(*), ? FROM json_each(?) WHERE value IN (SELECT session_id FROM sessions) GROUP BY value
     ON CONFLICT DO UPDATE SET records = records + excluded.records, at = excluded.at`,
    new Date().toISOString(),
    JSON.stringify(owners),
  );
}

/** For a session that is gone. An inferred one is named after its first trace, so trimming gives it a successor. */
export function transferTrimmed(sql: Connection, sessionId: string, successor: string | undefined): void {
  if (successor !== undefined) {
    sql.run(
      'UPDATE OR IGNORE trimmed_sessions SET session_id = ? WHERE session_id = ?',
      successor,
      sessionId,
    );
  }
  sql.run('DELETE FROM trimmed_sessions WHERE session_id = ?', sessionId);
}

export const trimmedOf = (sql: Connection, sessionId: string): Session['trimmed'] =>
  sql.get('SELECT records, at FROM trimmed_sessions WHERE session_id = ?', sessionId);

export const countTrimmed = (sql: Connection): number =>
  sql.value<number>('SELECT count(*) FROM trimmed_sessions') ?? 0;
