import type { AuditEntry } from '../../../../src/lib/protocol/members.js';
import type { AuditStore } from '../../member-store.js';
import { withPeople, type WithId } from '../people.js';
import type { Sql } from '../sql.js';

export function auditStore(sql: Sql): AuditStore {
  return {
    add: ({ at, actor, key, action, request, detail }) =>
      sql.insert('audit_log (at, person_id, key_name, action, request, detail)', [
        [at, actor.id, key, action, request, detail],
      ]),
    async list({ before = Number.MAX_SAFE_INTEGER, limit }) {
      const rows = await sql.all<WithId<AuditEntry, 'actor'>>(
        `SELECT id, at, person_id AS actor, key_name AS key, action, request, detail
         FROM audit_log WHERE id < ? ORDER BY id DESC LIMIT ?`,
        ...[before, limit],
      );
      return withPeople(sql, 'actor', rows);
    },
  };
}
