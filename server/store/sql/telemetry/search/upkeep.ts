import * as shards from '../../../sqlite/telemetry/search-shards.js';
import type { SessionVector } from '../../../telemetry-store.js';
import type { Sql } from '../../sql.js';
import { outdateAllHours } from '../aggregates/hours.js';
import { engineOf } from './engines.js';

// Call each of these in a transaction. PostgreSQL frees and reuses the space of deleted words itself, when it vacuums.

/** Does nothing for a replay or an unknown session. Hold the session's lock. */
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

/** Asks for the words that were removed so far to be erased from the file. The hashes of terms wait for `hourly`. */
export async function scheduleErasure(sql: Sql, when: 'now' | 'hourly'): Promise<void> {
  if (sql.dialect === 'sqlite') await shards.scheduleErasure(sql, when === 'hourly');
}

/** Does one short step of the erasure that is due, and returns whether there was any. */
export const eraseSome = async (sql: Sql): Promise<boolean> =>
  sql.dialect === 'sqlite' && shards.eraseSome(sql);

/** Does one short step of freeing most of the space of removed words, and returns whether there was any. */
export const reclaimSome = async (sql: Sql): Promise<boolean> =>
  sql.dialect === 'sqlite' && shards.reclaimSome(sql);
