import type { Key } from '../../../../src/lib/protocol/members.js';
import type { CredentialStore, StoredCredential } from '../../member-store.js';
import { withPeople, type WithId } from '../people.js';
import type { Sql } from '../sql.js';

const SELECT = `SELECT id, person_id AS "personId", name, scope, created_at AS "createdAt", expires_at AS "expiresAt"
  FROM credentials`;
const LOGINS = 'FROM credentials WHERE person_id = ? AND scope IS NULL';

function add(sql: Sql, ...[credential, tokenHash, ownerTokenHash]: Parameters<CredentialStore['add']>) {
  const { id, personId, name, scope, createdAt, expiresAt } = credential;
  return sql.insert(
    'credentials (id, person_id, token_hash, owner_token_hash, name, scope, created_at, expires_at)',
    [[id, personId, tokenHash, ownerTokenHash ?? null, name, scope, createdAt, expiresAt]],
  );
}

export function credentialStore(sql: Sql): CredentialStore {
  return {
    add: (...args) => add(sql, ...args),
    addKey: (key, tokenHash, limit) =>
      sql.transaction(async (tx) => {
        await tx.lock([`keys:${key.personId}`]);
        const query = 'SELECT count(*) FROM credentials WHERE person_id = ? AND scope IS NOT NULL';
        if ((await tx.value<number>(query, key.personId))! >= limit) return false;
        await add(tx, key, tokenHash);
        return true;
      }),
    get: async (id) => (await sql.get<StoredCredential>(`${SELECT} WHERE id = ?`, id)) ?? null,
    byToken: async (tokenHash) =>
      (await sql.get<StoredCredential>(`${SELECT} WHERE token_hash = ?`, tokenHash)) ?? null,
    async keys(personId) {
      const rows = await sql.all<WithId<Key, 'createdBy'>>(
        `SELECT id, name, scope, created_at AS "createdAt", person_id AS "createdBy"
         FROM credentials WHERE scope IS NOT NULL AND person_id = coalesce(?, person_id) ORDER BY rowid DESC`,
        personId ?? null,
      );
      return withPeople(sql, 'createdBy', rows);
    },
    delete: async (id) => void (await sql.run('DELETE FROM credentials WHERE id = ?', id)),
    async trimLogins(personId, keep) {
      const query = `DELETE ${LOGINS} AND rowid <= (SELECT rowid ${LOGINS} ORDER BY rowid DESC LIMIT 1 OFFSET ?)`;
      return (await sql.run(query, personId, personId, keep)) > 0;
    },
    deleteExpired: async (now) => [
      ...new Set(
        await sql.column<string>('DELETE FROM credentials WHERE expires_at <= ? RETURNING person_id', now),
      ),
    ],
    async deleteOwnerLoginsExcept(ownerTokenHash) {
      await sql.run('DELETE FROM credentials WHERE owner_token_hash <> ?', ownerTokenHash);
    },
  };
}
