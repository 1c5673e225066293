import type { Actor, WorkspaceRole } from '../../../../src/lib/protocol/access.js';
import type { Member } from '../../../../src/lib/protocol/members.js';
import type { Account, AccountStore } from '../../member-store.js';
import type { Sql } from '../sql.js';
import { moveRows } from './merge.js';

type MemberRow = Omit<Member, 'hasPassword' | 'hasOidc'> & { hasPassword: number; hasOidc: number };

const END_RESET = 'DELETE FROM password_resets WHERE person_id = ?';
const REMOVAL = [
  'UPDATE members SET role = NULL, password_hash = NULL WHERE person_id = ?',
  'UPDATE people SET token_hash = NULL WHERE id = ?',
  'DELETE FROM credentials WHERE person_id = ?',
  'DELETE FROM grants WHERE person_id = ?',
  END_RESET,
];

async function add(tx: Sql, ...[account, at, inviteId]: Parameters<AccountStore['add']>) {
  const { person, email, role, passwordHash, oidcSubject } = account;
  const isTaken = await tx.value(
    'SELECT 1 FROM members WHERE person_id = ? OR role IS NOT NULL AND (email = ? OR oidc_subject = ?)',
    ...[person.id, email, oidcSubject],
  );
  if (isTaken) return 'taken';
  if (inviteId && (await tx.run('DELETE FROM invites WHERE id = ?', inviteId)) === 0) return 'invite_gone';
  await tx.run('DELETE FROM members WHERE email = ? OR oidc_subject = ?', email, oidcSubject);
  await tx.insert(
    'people (id, kind, name)',
    [[person.id, person.kind, person.name]],
    '(id) DO UPDATE SET kind = excluded.kind, name = excluded.name, token_hash = NULL',
  );
  await tx.insert('members (person_id, email, role, password_hash, oidc_subject, joined_at)', [
    [person.id, email, role, passwordHash, oidcSubject, at],
  ]);
  return 'added';
}

async function remove(tx: Sql, personId: string): Promise<void> {
  for (const statement of REMOVAL) await tx.run(statement, personId);
}

export function accountStore(sql: Sql): AccountStore {
  /** Accounts change rarely, so all changes that take several statements share one lock. */
  const inTurn = <Result>(work: (tx: Sql) => Promise<Result>) =>
    sql.transaction(async (tx) => {
      await tx.lock(['accounts']);
      return work(tx);
    });

  return {
    person: async (personId) =>
      (await sql.get<Actor>('SELECT kind, id, name FROM people WHERE id = ?', personId)) ?? null,
    async roleOf(personId) {
      const query = `SELECT CASE kind WHEN 'member' THEN role ELSE kind END
        FROM people LEFT JOIN members ON person_id = id WHERE id = ?`;
      return (await sql.value<WorkspaceRole | null>(query, personId)) ?? null;
    },
    async list() {
      const rows = await sql.all<MemberRow>(
        `SELECT id, name, email, role, joined_at AS "joinedAt",
           password_hash IS NOT NULL AS "hasPassword", oidc_subject IS NOT NULL AS "hasOidc"
         FROM members JOIN people ON id = person_id WHERE role IS NOT NULL ORDER BY lower(name), email`,
      );
      return rows.map((row) => ({ ...row, hasPassword: row.hasPassword === 1, hasOidc: row.hasOidc === 1 }));
    },
    async find(by) {
      const [column, value] =
        'id' in by ? ['id', by.id] : 'email' in by ? ['email', by.email] : ['oidc_subject', by.oidcSubject];
      const row = await sql.get<Actor & Omit<Account, 'person'>>(
        `SELECT kind, id, name, email, role, password_hash AS "passwordHash", oidc_subject AS "oidcSubject"
         FROM members JOIN people ON id = person_id WHERE ${column} = ?`,
        value,
      );
      if (!row) return null;
      const { email, role, passwordHash, oidcSubject, ...person } = row;
      return { person, email, role, passwordHash, oidcSubject };
    },
    add: (...args) => inTurn((tx) => add(tx, ...args)),
    async setRole(personId, role) {
      await sql.run('UPDATE members SET role = ? WHERE person_id = ? AND role IS NOT NULL', role, personId);
    },
    setPassword: (personId, passwordHash, keepLoginId = '') =>
      inTurn(async (tx) => {
        await tx.run('UPDATE members SET password_hash = ? WHERE person_id = ?', passwordHash, personId);
        await tx.run(END_RESET, personId);
        await tx.run(
          'DELETE FROM credentials WHERE person_id = ? AND scope IS NULL AND id <> ?',
          personId,
          keepLoginId,
        );
      }),
    async setOidcSubject(personId, oidcSubject) {
      await sql.run('UPDATE members SET oidc_subject = ? WHERE person_id = ?', oidcSubject, personId);
    },
    remove: (personId) => inTurn((tx) => remove(tx, personId)),
    merge: (guestId, memberId) =>
      inTurn(async (tx) => {
        await moveRows(tx, guestId, memberId);
        await remove(tx, guestId);
      }),
  };
}
