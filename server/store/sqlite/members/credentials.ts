import type { Key } from '../../../../src/lib/protocol/members.js';
import type { CredentialStore, StoredCredential } from '../../member-store.js';
import type { Database } from '../database.js';
import { personJson, toPerson } from '../review/access.js';

const SELECT = `SELECT id, person_id AS personId, name, scope, created_at AS createdAt, expires_at AS expiresAt
  FROM credentials`;

export function sqliteCredentialStore(db: Database): CredentialStore {
  const add = db.prepare(
    `INSERT INTO credentials
     VALUES (@id, @personId, @tokenHash, @ownerTokenHash, @name, @scope, @createdAt, @expiresAt)`,
  );
  const get = db.prepare<[string], StoredCredential>(`${SELECT} WHERE id = ?`);
  const byToken = db.prepare<[string], StoredCredential>(`${SELECT} WHERE token_hash = ?`);
  const keys = db.prepare<[string | null], Omit<Key, 'createdBy'> & { createdBy: string }>(
    `SELECT id, name, scope, created_at AS createdAt, ${personJson('person_id')} AS createdBy
     FROM credentials WHERE scope IS NOT NULL AND person_id = coalesce(?, person_id) ORDER BY rowid DESC`,
  );
  const remove = db.prepare('DELETE FROM credentials WHERE id = ?');
  const trim = db.prepare(
    `DELETE FROM credentials WHERE id IN
     (SELECT id FROM credentials WHERE person_id = ? AND scope IS NULL ORDER BY rowid DESC LIMIT -1 OFFSET ?)`,
  );
  const deleteExpired = db
    .prepare<[string], string>('DELETE FROM credentials WHERE expires_at <= ? RETURNING person_id')
    .pluck();
  const deleteOwnerLogins = db.prepare('DELETE FROM credentials WHERE owner_token_hash <> ?');

  return {
    add: async (credential, tokenHash, ownerTokenHash) =>
      void add.run({ ...credential, tokenHash, ownerTokenHash: ownerTokenHash ?? null }),
    get: async (id) => get.get(id) ?? null,
    byToken: async (tokenHash) => byToken.get(tokenHash) ?? null,
    keys: async (personId) =>
      keys.all(personId ?? null).map((row) => ({ ...row, createdBy: toPerson(row.createdBy) })),
    delete: async (id) => void remove.run(id),
    trimLogins: async (personId, keep) => trim.run(personId, keep).changes > 0,
    deleteExpired: async (now) => [...new Set(deleteExpired.all(now))],
    deleteOwnerLoginsExcept: async (ownerTokenHash) => void deleteOwnerLogins.run(ownerTokenHash),
  };
}
