import type { SessionVector } from '../../../telemetry-store.js';
import type { Sql } from '../../sql.js';
import { outdateAllHours } from '../aggregates/hours.js';
import { engineOf } from './engines.js';

/** Does nothing for a replay or an unknown session. Call it in a transaction that holds the session's lock. */
export async function saveVector(sql: Sql, sessionId: string, vector: SessionVector): Promise<void> {
  const id = await sql.value<number>(
    'SELECT id FROM sessions WHERE session_id = ? AND replay = 0',
    sessionId,
  );
  if (id !== undefined) await engineOf(sql).saveVector(sql, id, vector);
}

export async function clearIndexes(sql: Sql): Promise<void> {
  await engineOf(sql).clear(sql);
  await sql.run('DELETE FROM session_vectors');
  await outdateAllHours(sql);
}
