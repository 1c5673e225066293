import { randomUUID } from 'node:crypto';
import type { NewSessionSet, SessionSet } from '../../../../src/lib/protocol/telemetry.js';
import { found } from '../../../util/errors.js';
import type { Connection } from './connection.js';
import { findSession } from './session-rows.js';

export function listSets(sql: Connection, withMissing = false): SessionSet[] {
  const members = `SELECT session_id FROM set_members ${withMissing ? 'LEFT' : ''} JOIN sessions USING (session_id)
    WHERE set_id = ? ORDER BY position`;
  return sql
    .all<{ id: string; name: string }>('SELECT id, name FROM session_sets ORDER BY name')
    .map((set) => ({ ...set, sessionIds: sql.column<string>(members, set.id) }));
}

export function saveSet(sql: Connection, set: NewSessionSet & { id?: string }): SessionSet {
  const name = set.name.toWellFormed();
  const sessionIds = [...new Set(set.sessionIds)];
  const id = set.id ?? sql.value<string>('SELECT id FROM session_sets WHERE name = ?', name) ?? randomUUID();
  sql.run('DELETE FROM session_sets WHERE id = ? OR name = ?', id, name);
  sql.run('INSERT INTO session_sets VALUES (?, ?)', id, name);
  sessionIds.forEach((sessionId, position) => {
    if (set.id === undefined) found(findSession(sql, sessionId), `session ${sessionId}`);
    sql.run('INSERT INTO set_members VALUES (?, ?, ?)', id, sessionId, position);
  });
  return { id, name, sessionIds };
}

export function deleteSet(sql: Connection, id: string): boolean {
  return sql.run('DELETE FROM session_sets WHERE id = ?', id).changes > 0;
}

/** When a session's traces move to another session, that one takes its place in every set. */
export function transferMembership(sql: Connection, sessionId: string, successor: string | undefined): void {
  if (successor !== undefined) {
    sql.run('UPDATE OR IGNORE set_members SET session_id = ? WHERE session_id = ?', successor, sessionId);
  }
  sql.run('DELETE FROM set_members WHERE session_id = ?', sessionId);
}
