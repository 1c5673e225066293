import { randomUUID } from 'node:crypto';
import type { NewSessionSet, SessionSet } from '../../../../src/lib/protocol/telemetry.js';
import { AppError } from '../../../util/errors.js';
import { groupBy } from '../../../util/group-by.js';
import type { Sql } from '../sql.js';
import { sessionsAmong } from './membership.js';

/** A session that is gone, and the one that took over its traces, if any did. */
export interface SessionMove {
  sessionId: string;
  successor?: string;
}

export async function listSets(sql: Sql, withMissing = false): Promise<SessionSet[]> {
  const sets = await sql.all<{ id: string; name: string }>('SELECT id, name FROM session_sets ORDER BY name');
  const rows = await sql.all<{ set_id: string; session_id: string }>(
    `SELECT set_id, session_id FROM set_members ${withMissing ? '' : 'JOIN sessions USING (session_id)'}
     ORDER BY set_members.position`,
  );
  const members = groupBy(rows, (row) => row.set_id);
  return sets.map((set) => ({ ...set, sessionIds: members.get(set.id)?.map((row) => row.session_id) ?? [] }));
}

export async function saveSet(tx: Sql, set: NewSessionSet & { id?: string }): Promise<SessionSet> {
  const name = set.name.toWellFormed();
  const sessionIds = [...new Set(set.sessionIds)];
  await tx.lock(['session sets']);
  if (set.id === undefined) {
    const stored = new Set(await sessionsAmong(tx, sessionIds));
    const missing = sessionIds.find((sessionId) => !stored.has(sessionId));
    if (missing !== undefined) throw new AppError('not_found', `There is no session ${missing}.`);
  }
  const id =
    set.id ?? (await tx.value<string>('SELECT id FROM session_sets WHERE name = ?', name)) ?? randomUUID();
  await tx.run('DELETE FROM session_sets WHERE id = ? OR name = ?', id, name);
  await tx.run('INSERT INTO session_sets VALUES (?, ?)', id, name);
  await tx.insert(
    'set_members',
    sessionIds.map((sessionId, position) => [id, sessionId, position]),
  );
  return { id, name, sessionIds };
}

export const deleteSet = async (sql: Sql, id: string): Promise<boolean> =>
  (await sql.run('DELETE FROM session_sets WHERE id = ?', id)) > 0;

/** When a session's traces move to another session, that one takes its place in every set. */
export async function transferMembership(sql: Sql, moves: SessionMove[]): Promise<void> {
  if (moves.length === 0) return;
  const gone = moves.map(({ sessionId }) => sessionId);
  const members = new Set(await sql.column('SELECT session_id FROM set_members WHERE session_id IN ?', gone));
  if (members.size === 0) return;
  for (const { sessionId, successor } of moves) {
    if (successor === undefined || !members.has(sessionId)) continue;
    await sql.run(
      `UPDATE set_members SET session_id = ?
       WHERE session_id = ? AND set_id NOT IN (SELECT set_id FROM set_members WHERE session_id = ?)`,
      successor,
      sessionId,
      successor,
    );
  }
  await sql.run('DELETE FROM set_members WHERE session_id IN ?', gone);
}
