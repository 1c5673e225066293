import type { Actor, Link } from '../../../../src/lib/protocol/access.js';
import { OWNER_ID, type AccessStore, type LinkTarget, type StoredLink } from '../../review-store.js';
import type { Database } from '../database.js';

/** Links from before there were members have no maker, and were all the owner's. */
const MAKER = `coalesce(links.created_by, '${OWNER_ID}')`;
const TARGET = 'run_id AS runId, experiment_id AS experimentId';
const LINK = `id, ${TARGET}, role, ${MAKER} AS createdBy, created_at AS createdAt, expires_at AS expiresAt,
  revoked_at AS revokedAt`;

/** A subquery that returns the person whose id is in `column` as JSON, so rows always carry the current name. */
export const personJson = (column: string): string =>
  `(SELECT json_object('kind', kind, 'id', people.id, 'name', name) FROM people WHERE people.id = ${column})`;

export const toPerson = (json: string): Actor => JSON.parse(json) as Actor;

export function sqliteAccessStore(db: Database): AccessStore {
  const personById = db.prepare<[string], Actor>('SELECT kind, id, name FROM people WHERE id = ?');
  const personByToken = db.prepare<[string], Actor>('SELECT kind, id, name FROM people WHERE token_hash = ?');
  const addPerson = db.prepare('INSERT INTO people VALUES (@id, @kind, @name, @tokenHash)');
  const rename = db.prepare('UPDATE people SET name = ? WHERE id = ?');

  const addLink = db.prepare(
    `INSERT INTO links (id, run_id, experiment_id, role, token_hash, created_by, created_at, expires_at, revoked_at)
     VALUES (@id, @runId, @experimentId, @role, @tokenHash, @createdBy, @createdAt, @expiresAt, @revokedAt)`,
  );
  const linkByToken = db.prepare<[string], StoredLink>(`SELECT ${LINK} FROM links WHERE token_hash = ?`);
  const linksOpening = db.prepare<{ id: string }, StoredLink>(
    `SELECT ${LINK} FROM links
     WHERE run_id = @id OR experiment_id = @id OR experiment_id = (SELECT experiment_id FROM runs WHERE id = @id)
     ORDER BY rowid DESC`,
  );
  const linkMaker = db
    .prepare<[string], string>(`SELECT ${personJson(MAKER)} FROM links WHERE id = ?`)
    .pluck();
  const revokeMadeBy = db.prepare<[string, string], StoredLink>(
    `UPDATE links SET revoked_at = ? WHERE created_by = ? AND revoked_at IS NULL RETURNING ${LINK}`,
  );
  const revoke = db.prepare<[string, string], StoredLink>(
    `UPDATE links SET revoked_at = coalesce(revoked_at, ?) WHERE id = ? RETURNING ${LINK}`,
  );
  const nextExpiry = db
    .prepare<[string], string | null>(
      'SELECT min(expires_at) FROM links WHERE expires_at > ? AND revoked_at IS NULL',
    )
    .pluck();
  const targetsExpiring = db.prepare<[string, string], LinkTarget>(
    `SELECT DISTINCT ${TARGET} FROM links WHERE expires_at > ? AND expires_at <= ?`,
  );

  const peopleOfLink = db.prepare<[string], Link['people'][number]>(
    `SELECT kind, id, name, joined_at AS joinedAt FROM grants JOIN people ON id = person_id
     WHERE link_id = ? ORDER BY grants.rowid`,
  );
  const countOthers = db
    .prepare<[string, string], number>('SELECT count(*) FROM grants WHERE link_id = ? AND person_id <> ?')
    .pluck();
  const addGrant = db.prepare('INSERT INTO grants VALUES (?, ?, ?) ON CONFLICT DO NOTHING');
  // One run's reveal does not count for a link to its experiment, since that run would show what the arms are in all.
  const joinedBy = db.prepare<[string], StoredLink & { revealed: number; joinedAt: string }>(
    `SELECT ${LINK}, joined_at AS joinedAt,
       EXISTS (SELECT 1 FROM reveals WHERE reveals.run_id = links.run_id)
       OR EXISTS (SELECT 1 FROM unblinded WHERE unblinded.run_id = links.run_id AND unblinded.person_id = grants.person_id)
       OR EXISTS (SELECT 1 FROM experiment_reviews AS review
                  WHERE review.experiment_id = links.experiment_id AND revealed_at IS NOT NULL) AS revealed
     FROM grants JOIN links ON id = link_id WHERE person_id = ? ORDER BY grants.rowid DESC`,
  );
  const runsOf = db.prepare<[string], string>('SELECT id FROM runs WHERE experiment_id = ?').pluck();
  const experimentOf = db
    .prepare<[string], string | null>('SELECT experiment_id FROM runs WHERE id = ?')
    .pluck();
  const linksJoined = (personId: string) =>
    joinedBy.all(personId).map((row) => ({ ...row, revealed: row.revealed === 1 }));

  const join = db.transaction(
    ({ linkId, person, tokenHash, at, limit }: Parameters<AccessStore['join']>[0]) => {
      if (countOthers.get(linkId, person.id)! >= limit) return false;
      if (tokenHash) addPerson.run({ ...person, tokenHash });
      addGrant.run(linkId, person.id, at);
      return true;
    },
  );

  return {
    owner: async () => personById.get(OWNER_ID)!,
    guestByToken: async (tokenHash) => personByToken.get(tokenHash) ?? null,
    rename: async (personId, name) => void rename.run(name, personId),
    addLink: async (link, tokenHash) => void addLink.run({ ...link, tokenHash }),
    linkByToken: async (tokenHash) => linkByToken.get(tokenHash) ?? null,
    links: async (id) =>
      linksOpening.all({ id }).map((link) => ({ ...link, people: peopleOfLink.all(link.id) })),
    hasLinks: async (runId) => linksOpening.get({ id: runId }) !== undefined,
    revokeLink: async (linkId, at) => revoke.all(at, linkId)[0] ?? null,
    revokeLinksMadeBy: async (personId, at) => revokeMadeBy.all(at, personId),
    linkMaker: async (linkId) => toPerson(linkMaker.get(linkId)!),
    nextExpiry: async (after) => nextExpiry.get(after) ?? null,
    targetsExpiring: async (after, until) => targetsExpiring.all(after, until),
    join: async (entry) => join(entry),
    linksJoined: async (personId) => linksJoined(personId),
    grants: async (personId, among) =>
      linksJoined(personId).flatMap((link) => {
        const { experimentId } = link;
        if (experimentId === null) return [link];
        const runIds =
          among?.filter((id) => experimentOf.get(id) === experimentId) ?? runsOf.all(experimentId);
        return [link, ...runIds.map((runId) => ({ ...link, runId, experimentId: null }))];
      }),
    experimentOf: async (runId) => experimentOf.get(runId) ?? null,
  };
}
