import type { Invite } from '../../../../src/lib/protocol/members.js';
import type { InviteStore } from '../../member-store.js';
import type { Database } from '../database.js';
import { personJson, toPerson } from '../review/access.js';

type InviteRow = Omit<Invite, 'createdBy'> & { createdBy: string };

const PENDING = `SELECT id, role, ${personJson('created_by')} AS createdBy, created_at AS createdAt, expires_at AS expiresAt
  FROM invites WHERE expires_at > ?`;

const toInvite = (row: InviteRow): Invite => ({ ...row, createdBy: toPerson(row.createdBy) });

export function sqliteInviteStore(db: Database): InviteStore {
  const add = db.prepare(
    'INSERT INTO invites VALUES (@id, @role, @tokenHash, @createdBy, @createdAt, @expiresAt)',
  );
  const byToken = db.prepare<[string, string], InviteRow>(`${PENDING} AND token_hash = ?`);
  const list = db.prepare<[string], InviteRow>(`${PENDING} ORDER BY rowid DESC`);
  const remove = db.prepare('DELETE FROM invites WHERE id = ?');

  const addReset = db.prepare(
    'REPLACE INTO password_resets VALUES (@personId, @tokenHash, @createdBy, @expiresAt)',
  );
  const resetFor = db
    .prepare<[string, string], string>(
      'SELECT person_id FROM password_resets WHERE token_hash = ? AND expires_at > ?',
    )
    .pluck();
  const useReset = db.prepare('DELETE FROM password_resets WHERE token_hash = ?');

  const withdrawals = ['invites', 'password_resets'].map((table) =>
    db.prepare(`DELETE FROM ${table} WHERE created_by = ?`),
  );
  const deleteMadeBy = db.transaction((personId: string) => {
    for (const statement of withdrawals) statement.run(personId);
  });

  return {
    add: async (invite, tokenHash) => void add.run({ ...invite, createdBy: invite.createdBy.id, tokenHash }),
    byToken: async (tokenHash, now) => byToken.all(now, tokenHash).map(toInvite)[0] ?? null,
    list: async (now) => list.all(now).map(toInvite),
    delete: async (id) => remove.run(id).changes > 0,
    addReset: async (reset, tokenHash) => void addReset.run({ ...reset, tokenHash }),
    resetFor: async (tokenHash, now) => resetFor.get(tokenHash, now) ?? null,
    useReset: async (tokenHash) => useReset.run(tokenHash).changes > 0,
    deleteMadeBy: async (personId) => deleteMadeBy(personId),
  };
}
