import type { LabelHoldStore } from '../../score-store.js';
import { withPeople } from '../people.js';
import type { Sql } from '../sql.js';

export function labelHoldStore(sql: Sql): LabelHoldStore {
  return {
    async list(queueId) {
      const rows = await sql.all<{ person: string; sessionId: string }>(
        `SELECT person_id AS person, session_id AS "sessionId" FROM label_holds
         WHERE queue_id = ? AND expires_ms > ? ORDER BY person_id`,
        ...[queueId, Date.now()],
      );
      return withPeople(sql, 'person', rows);
    },
    set: (queueId, personId, sessionId, ms) =>
      sql.transaction(async (tx) => {
        await tx.lock([`label-queue:${queueId}:${personId}`]);
        const before = await tx.get<{ session_id: string; expires_ms: number }>(
          'DELETE FROM label_holds WHERE queue_id = ? AND person_id = ? RETURNING session_id, expires_ms',
          ...[queueId, personId],
        );
        if (sessionId !== null) {
          await tx.insert('label_holds (queue_id, person_id, session_id, expires_ms)', [
            [queueId, personId, sessionId, Date.now() + ms],
          ]);
        }
        return sessionId !== (before && before.expires_ms > Date.now() ? before.session_id : null);
      }),
  };
}

/** The same on both databases. */
export const LABEL_HOLDS_TABLE = `CREATE TABLE label_holds (
  queue_id TEXT NOT NULL REFERENCES label_queues (id) ON DELETE CASCADE,
  person_id TEXT NOT NULL,
  session_id TEXT NOT NULL,
  expires_ms BIGINT NOT NULL,
  PRIMARY KEY (queue_id, person_id)
)`;
