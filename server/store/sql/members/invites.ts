import type { Invite } from '../../../../src/lib/protocol/members.js';
import type { InviteStore } from '../../member-store.js';
import { withPeople, type WithId } from '../people.js';
import type { Sql } from '../sql.js';

const PENDING = `SELECT id, role, created_by AS "createdBy", created_at AS "createdAt", expires_at AS "expiresAt"
  FROM invites WHERE expires_at > ?`;

export function inviteStore(sql: Sql): InviteStore {
  const pending = async (rest: string, ...values: string[]) =>
    withPeople(sql, 'createdBy', await sql.all<WithId<Invite, 'createdBy'>>(`${PENDING} ${rest}`, ...values));

  return {
    add: ({ id, role, createdBy, createdAt, expiresAt }, tokenHash) =>
      sql.insert('invites (id, role, token_hash, created_by, created_at, expires_at)', [
        [id, role, tokenHash, createdBy.id, createdAt, expiresAt],
      ]),
    byToken: async (tokenHash, now) => (await pending('AND token_hash = ?', now, tokenHash))[0] ?? null,
    list: (now) => pending('ORDER BY rowid DESC', now),
    delete: async (id) => (await sql.run('DELETE FROM invites WHERE id = ?', id)) > 0,
    addReset: ({ personId, createdBy, expiresAt }, tokenHash) =>
      sql.insert(
        'password_resets (person_id, token_hash, created_by, expires_at)',
        [[personId, tokenHash, createdBy, expiresAt]],
        `(person_id) DO UPDATE
         SET token_hash = excluded.token_hash, created_by = excluded.created_by, expires_at = excluded.expires_at`,
      ),
    async resetFor(tokenHash, now) {
      const query = 'SELECT person_id FROM password_resets WHERE token_hash = ? AND expires_at > ?';
      return (await sql.value<string>(query, tokenHash, now)) ?? null;
    },
    useReset: async (tokenHash) =>
      (await sql.run('DELETE FROM password_resets WHERE token_hash = ?', tokenHash)) > 0,
    deleteMadeBy: (personId) =>
      sql.transaction(async (tx) => {
        await tx.run('DELETE FROM invites WHERE created_by = ?', personId);
        await tx.run('DELETE FROM password_resets WHERE created_by = ?', personId);
      }),
  };
}
