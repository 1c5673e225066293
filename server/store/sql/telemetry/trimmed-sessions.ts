import type { Session } from '../../../../src/lib/protocol/conversation.js';
import type { Sql } from '../sql.js';
import { sessionsAmong } from './membership.js';
import type { SessionMove } from './session-sets.js';

interface Mark {
  session_id: string;
  records: number;
  at: string;
}

const takeMarks = (sql: Sql, sessionIds: string[]): Promise<Mark[]> =>
  sql.all('DELETE FROM trimmed_sessions WHERE session_id IN ? RETURNING session_id, records, at', sessionIds);

/** Notes how many more records retention has removed from each session. */
export async function markAsTrimmed(sql: Sql, records: Map<string, number>): Promise<void> {
  const at = new Date().toISOString();
  const sessionIds = await sessionsAmong(sql, [...records.keys()]);
  const earlier = new Map((await takeMarks(sql, sessionIds)).map((mark) => [mark.session_id, mark.records]));
  await sql.insert(
    'trimmed_sessions',
    sessionIds.map((sessionId) => [sessionId, records.get(sessionId)! + (earlier.get(sessionId) ?? 0), at]),
  );
}

/** For sessions that are gone. An inferred one is named after its first trace, so trimming gives it a successor. */
export async function transferTrimmed(sql: Sql, moves: SessionMove[]): Promise<void> {
  if (moves.length === 0) return;
  const successors = new Map(moves.map(({ sessionId, successor }) => [sessionId, successor]));
  const moved = (await takeMarks(sql, [...successors.keys()])).flatMap(({ session_id, records, at }) => {
    const successor = successors.get(session_id);
    return successor === undefined ? [] : [[successor, records, at]];
  });
  await sql.insert('trimmed_sessions', moved, 'DO NOTHING');
}

export const trimmedOf = (sql: Sql, sessionId: string): Promise<Session['trimmed']> =>
  sql.get('SELECT records, at FROM trimmed_sessions WHERE session_id = ?', sessionId);

export const countTrimmed = async (sql: Sql): Promise<number> =>
  (await sql.value<number>('SELECT count(*) FROM trimmed_sessions')) ?? 0;
