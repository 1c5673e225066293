import type { AuditEntry } from '../../../../src/lib/protocol/members.js';
import type { AuditStore } from '../../member-store.js';
import type { Database } from '../database.js';
import { personJson, toPerson } from '../review/access.js';

export function sqliteAuditStore(db: Database): AuditStore {
  const add = db.prepare(
    'INSERT INTO audit_log VALUES (NULL, @at, @personId, @key, @action, @request, @detail)',
  );
  const list = db.prepare<[number, number], Omit<AuditEntry, 'actor'> & { actor: string }>(
    `SELECT id, at, ${personJson('person_id')} AS actor, key_name AS key, action, request, detail
     FROM audit_log WHERE id < ? ORDER BY id DESC LIMIT ?`,
  );

  return {
    add: async ({ actor, ...entry }) => void add.run({ ...entry, personId: actor.id }),
    list: async ({ before = Number.MAX_SAFE_INTEGER, limit }) =>
      list.all(before, limit).map((row) => ({ ...row, actor: toPerson(row.actor) })),
  };
}
