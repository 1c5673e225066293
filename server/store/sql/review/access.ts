import type { Actor, Link } from '../../../../src/lib/protocol/access.js';
import { groupBy } from '../../../util/group-by.js';
import { OWNER_ID, type AccessStore, type StoredLink } from '../../review-store.js';
import type { Sql } from '../sql.js';

/** Links from before there were members have no maker, and were all the owner's. */
const MAKER = `coalesce(links.created_by, '${OWNER_ID}')`;
const TARGET = 'run_id AS "runId", experiment_id AS "experimentId"';
const LINK = `id, ${TARGET}, role, ${MAKER} AS "createdBy", created_at AS "createdAt", expires_at AS "expiresAt",
  revoked_at AS "revokedAt"`;
const LINKS_OPENING = `FROM links
  WHERE run_id = ? OR experiment_id = ? OR experiment_id = (SELECT experiment_id FROM runs WHERE id = ?)`;
const PEOPLE = 'SELECT kind, id, name FROM people';

// One run's reveal does not count for a link to its experiment, since that run would show what the arms are in all.
const LINKS_JOINED = `SELECT ${LINK}, joined_at AS "joinedAt",
    EXISTS (SELECT 1 FROM reveals WHERE reveals.run_id = links.run_id)
    OR EXISTS (SELECT 1 FROM unblinded WHERE unblinded.run_id = links.run_id AND unblinded.person_id = grants.person_id)
    OR EXISTS (SELECT 1 FROM experiment_reviews AS review
               WHERE review.experiment_id = links.experiment_id AND revealed_at IS NOT NULL) AS revealed
  FROM grants JOIN links ON id = link_id WHERE person_id = ? ORDER BY grants.rowid DESC`;

export function accessStore(sql: Sql): AccessStore {
  async function linksJoined(personId: string) {
    const rows = await sql.all<StoredLink & { revealed: number; joinedAt: string }>(LINKS_JOINED, personId);
    return rows.map((row) => ({ ...row, revealed: row.revealed === 1 }));
  }

  /** The runs of each experiment. */
  async function runsOf(experimentIds: string[], among?: string[]) {
    const [column, ids] = among ? ['id', among] : ['experiment_id', experimentIds];
    const query = `SELECT id, experiment_id FROM runs WHERE ${column} IN ? ORDER BY position`;
    const runs = await sql.all<{ id: string; experiment_id: string | null }>(query, ids);
    return groupBy(runs, (run) => run.experiment_id);
  }

  return {
    owner: async () => (await sql.get<Actor>(`${PEOPLE} WHERE id = ?`, OWNER_ID))!,
    guestByToken: async (tokenHash) =>
      (await sql.get<Actor>(`${PEOPLE} WHERE token_hash = ?`, tokenHash)) ?? null,
    rename: async (personId, name) =>
      void (await sql.run('UPDATE people SET name = ? WHERE id = ?', name, personId)),

    addLink: ({ id, runId, experimentId, role, createdBy, createdAt, expiresAt, revokedAt }, tokenHash) =>
      sql.insert(
        'links (id, run_id, experiment_id, role, token_hash, created_by, created_at, expires_at, revoked_at)',
        [[id, runId, experimentId, role, tokenHash, createdBy, createdAt, expiresAt, revokedAt]],
      ),
    linkByToken: async (tokenHash) =>
      (await sql.get<StoredLink>(`SELECT ${LINK} FROM links WHERE token_hash = ?`, tokenHash)) ?? null,
    async links(id) {
      const links = await sql.all<StoredLink>(
        `SELECT ${LINK} ${LINKS_OPENING} ORDER BY rowid DESC`,
        id,
        id,
        id,
      );
      const joined = await sql.all<Link['people'][number] & { link_id: string }>(
        `SELECT link_id, kind, id, name, joined_at AS "joinedAt" FROM grants JOIN people ON id = person_id
         WHERE link_id IN ? ORDER BY grants.rowid`,
        links.map((link) => link.id),
      );
      const byLink = groupBy(joined, ({ link_id }) => link_id);
      return links.map((link) => ({
        ...link,
        people: (byLink.get(link.id) ?? []).map(({ link_id: _, ...person }) => person),
      }));
    },
    hasLinks: async (id) => (await sql.value(`SELECT 1 ${LINKS_OPENING} LIMIT 1`, id, id, id)) !== undefined,
    async revokeLink(linkId, at) {
      const query = `UPDATE links SET revoked_at = coalesce(revoked_at, ?) WHERE id = ? RETURNING ${LINK}`;
      return (await sql.all<StoredLink>(query, at, linkId))[0] ?? null;
    },
    revokeLinksMadeBy: (personId, at) =>
      sql.all(
        `UPDATE links SET revoked_at = ? WHERE created_by = ? AND revoked_at IS NULL RETURNING ${LINK}`,
        ...[at, personId],
      ),
    linkMaker: async (linkId) =>
      (await sql.get<Actor>(`${PEOPLE} WHERE id = (SELECT ${MAKER} FROM links WHERE id = ?)`, linkId))!,
    async nextExpiry(after) {
      const query = 'SELECT min(expires_at) FROM links WHERE expires_at > ? AND revoked_at IS NULL';
      return (await sql.value<string | null>(query, after)) ?? null;
    },
    targetsExpiring: (after, until) =>
      sql.all(`SELECT DISTINCT ${TARGET} FROM links WHERE expires_at > ? AND expires_at <= ?`, after, until),

    join: ({ linkId, person, tokenHash, at, limit }) =>
      sql.transaction(async (tx) => {
        await tx.lock([`link:${linkId}`]);
        const others = 'SELECT count(*) FROM grants WHERE link_id = ? AND person_id <> ?';
        if ((await tx.value<number>(others, linkId, person.id))! >= limit) return false;
        if (tokenHash) {
          await tx.insert('people (id, kind, name, token_hash)', [
            [person.id, person.kind, person.name, tokenHash],
          ]);
        }
        await tx.insert('grants (link_id, person_id, joined_at)', [[linkId, person.id, at]], 'DO NOTHING');
        return true;
      }),
    linksJoined,
    async grants(personId, among) {
      const links = await linksJoined(personId);
      const experimentIds = links.flatMap(({ experimentId }) => experimentId ?? []);
      if (experimentIds.length === 0) return links;
      const runs = await runsOf(experimentIds, among);
      return links.flatMap((link) => {
        const own = link.experimentId === null ? [] : (runs.get(link.experimentId) ?? []);
        return [link, ...own.map(({ id }) => ({ ...link, runId: id, experimentId: null }))];
      });
    },
    experimentOf: async (runId) =>
      (await sql.value<string | null>('SELECT experiment_id FROM runs WHERE id = ?', runId)) ?? null,
  };
}
