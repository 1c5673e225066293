import type { Actor, WorkspaceRole } from '../../../../src/lib/protocol/access.js';
import type { Member } from '../../../../src/lib/protocol/members.js';
import type { Account, AccountStore } from '../../member-store.js';
import type { Database } from '../database.js';
import { personJson, toPerson } from '../review/access.js';

type AccountRow = Omit<Account, 'person'> & { person: string };
type MemberRow = Omit<Member, 'hasPassword' | 'hasOidc'> & { hasPassword: number; hasOidc: number };

/** Reads the schema, so that a table added later is covered by declaring its foreign key. */
const COLUMNS_NAMING_PEOPLE = `
  SELECT tables.name AS "table", keys."from" AS "column"
  FROM sqlite_master AS tables, pragma_foreign_key_list(tables.name) AS keys
  WHERE tables.type = 'table' AND keys."table" = 'people'`;

export function sqliteAccountStore(db: Database): AccountStore {
  const person = db.prepare<[string], Actor>('SELECT kind, id, name FROM people WHERE id = ?');
  const roleOf = db
    .prepare<[string], WorkspaceRole | null>(
      `SELECT iif(kind = 'member', role, kind) FROM people LEFT JOIN members ON person_id = id WHERE id = ?`,
    )
    .pluck();
  const list = db.prepare<[], MemberRow>(
    `SELECT id, name, email, role, joined_at AS joinedAt,
       password_hash IS NOT NULL AS hasPassword, oidc_subject IS NOT NULL AS hasOidc
     FROM members JOIN people ON id = person_id WHERE role IS NOT NULL ORDER BY name COLLATE NOCASE, email`,
  );
  const find = db.prepare<[object], AccountRow>(
    `SELECT ${personJson('person_id')} AS person, email, role, password_hash AS passwordHash, oidc_subject AS oidcSubject
     FROM members WHERE person_id = @id OR email = @email OR oidc_subject = @oidcSubject`,
  );

  const isTaken = db.prepare(
    `SELECT 1 FROM members
     WHERE person_id = @id OR role IS NOT NULL AND (email = @email OR oidc_subject = @oidcSubject)`,
  );
  const useInvite = db.prepare('DELETE FROM invites WHERE id = ?');
  const release = db.prepare('DELETE FROM members WHERE email = @email OR oidc_subject = @oidcSubject');
  const savePerson = db.prepare(
    `INSERT INTO people (id, kind, name) VALUES (@id, @kind, @name)
     ON CONFLICT (id) DO UPDATE SET kind = @kind, name = @name, token_hash = NULL`,
  );
  const addMember = db.prepare(
    'INSERT INTO members VALUES (@id, @email, @role, @passwordHash, @oidcSubject, @at)',
  );
  const add = db.transaction(({ person, ...account }: Account, at: string, inviteId?: string) => {
    const row = { ...person, ...account, at };
    if (isTaken.get(row)) return 'taken';
    if (inviteId && useInvite.run(inviteId).changes === 0) return 'invite_gone';
    for (const statement of [release, savePerson, addMember]) statement.run(row);
    return 'added';
  });

  const setRole = db.prepare('UPDATE members SET role = ? WHERE person_id = ? AND role IS NOT NULL');
  const setOidcSubject = db.prepare('UPDATE members SET oidc_subject = ? WHERE person_id = ?');
  const savePassword = db.prepare('UPDATE members SET password_hash = ? WHERE person_id = ?');
  const endReset = db.prepare('DELETE FROM password_resets WHERE person_id = ?');
  const endLogins = db.prepare('DELETE FROM credentials WHERE person_id = ? AND scope IS NULL AND id <> ?');
  const setPassword = db.transaction((personId: string, passwordHash: string, keepLoginId: string) => {
    savePassword.run(passwordHash, personId);
    endReset.run(personId);
    endLogins.run(personId, keepLoginId);
  });

  const removal = [
    db.prepare('UPDATE members SET role = NULL, password_hash = NULL WHERE person_id = ?'),
    db.prepare('UPDATE people SET token_hash = NULL WHERE id = ?'),
    db.prepare('DELETE FROM credentials WHERE person_id = ?'),
    db.prepare('DELETE FROM grants WHERE person_id = ?'),
    endReset,
  ];
  const remove = db.transaction((personId: string) => {
    for (const statement of removal) statement.run(personId);
  });

  const merge = db.transaction((guestId: string, memberId: string) => {
    const columns = db.prepare<[], { table: string; column: string }>(COLUMNS_NAMING_PEOPLE).all();
    for (const { table, column } of columns) {
      db.prepare(`UPDATE OR IGNORE "${table}" SET "${column}" = ? WHERE "${column}" = ?`).run(
        memberId,
        guestId,
      );
      db.prepare(`DELETE FROM "${table}" WHERE "${column}" = ?`).run(guestId);
    }
    remove(guestId);
  });

  return {
    person: async (personId) => person.get(personId) ?? null,
    roleOf: async (personId) => roleOf.get(personId) ?? null,
    list: async () =>
      list.all().map((row) => ({ ...row, hasPassword: row.hasPassword === 1, hasOidc: row.hasOidc === 1 })),
    async find(by) {
      const row = find.get({ id: null, email: null, oidcSubject: null, ...by });
      return row ? { ...row, person: toPerson(row.person) } : null;
    },
    add: async (account, at, inviteId) => add(account, at, inviteId),
    setRole: async (personId, role) => void setRole.run(role, personId),
    setPassword: async (personId, passwordHash, keepLoginId = '') =>
      setPassword(personId, passwordHash, keepLoginId),
    setOidcSubject: async (personId, oidcSubject) => void setOidcSubject.run(oidcSubject, personId),
    remove: async (personId) => remove(personId),
    merge: async (guestId, memberId) => merge(guestId, memberId),
  };
}
