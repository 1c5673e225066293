import type { Actor } from '../../../../src/lib/protocol/access.js';
import type { LabelQueueRow, RubricQuestion } from '../../../../src/lib/protocol/label-queues.js';
import { groupBy } from '../../../util/group-by.js';
import type { LabelQueueStore } from '../../score-store.js';
import { withPeople, type WithId } from '../people.js';
import type { Sql } from '../sql.js';

const SELECT = `
  SELECT id, name, rubric, reviews_per_session AS "reviewsPerSession", created_at AS "createdAt",
    created_by AS "createdBy",
    (SELECT count(*) FROM label_queue_sessions WHERE queue_id = q.id) AS "sessionCount",
    (SELECT count(*) FROM (
      SELECT 1 FROM label_queue_reviews WHERE queue_id = q.id AND finished = 1
      GROUP BY session_id HAVING count(*) >= q.reviews_per_session
    ) done) AS "doneCount"
  FROM label_queues q`;

const LACKING = `q.reviews_per_session - (SELECT count(*) FROM label_queue_reviews r
  WHERE r.queue_id = e.queue_id AND r.session_id = e.session_id AND r.finished = 1)`;
const CANDIDATES = `SELECT e.session_id AS "sessionId", ${LACKING} AS lacking
  FROM label_queues q JOIN label_queue_sessions e ON e.queue_id = q.id
  LEFT JOIN label_queue_reviews own ON own.queue_id = q.id AND own.session_id = e.session_id AND own.person_id = ?
  WHERE q.id = ? AND ${LACKING} > 0 AND coalesce(own.finished, 0) = 0
  ORDER BY own.position NULLS FIRST, e.position LIMIT ? OFFSET ?`;
const OWN_REVIEW = 'FROM label_queue_reviews WHERE queue_id = ? AND session_id = ? AND person_id = ?';

export function labelQueueStore(sql: Sql): LabelQueueStore {
  async function queues(rest: string, ...values: string[]): Promise<LabelQueueRow[]> {
    const rows = await sql.all<WithId<LabelQueueRow, 'rubric' | 'createdBy'>>(`${SELECT} ${rest}`, ...values);
    return (await withPeople(sql, 'createdBy', rows)).map((row) => ({
      ...row,
      rubric: JSON.parse(row.rubric) as RubricQuestion[],
    }));
  }

  return {
    add: (id, { name, rubric, reviewsPerSession, sessionIds }, by, at) =>
      sql.transaction(async (tx) => {
        await tx.insert('label_queues (id, name, rubric, reviews_per_session, created_by, created_at)', [
          [id, name, JSON.stringify(rubric), reviewsPerSession, by.id, at],
        ]);
        await tx.insert(
          'label_queue_sessions (queue_id, position, session_id)',
          sessionIds.map((sessionId, position) => [id, position, sessionId]),
          'DO NOTHING',
        );
      }),
    async edit(id, { name, rubric, reviewsPerSession }) {
      await sql.run(
        `UPDATE label_queues SET name = coalesce(?, name), rubric = coalesce(?, rubric),
           reviews_per_session = coalesce(?, reviews_per_session) WHERE id = ?`,
        ...[name ?? null, rubric ? JSON.stringify(rubric) : null, reviewsPerSession ?? null, id],
      );
    },
    remove: async (id) => void (await sql.run('DELETE FROM label_queues WHERE id = ?', id)),
    list: () => queues('ORDER BY position DESC'),
    get: async (id) => (await queues('WHERE id = ?', id))[0] ?? null,
    async holds(id, sessionId) {
      const query = 'SELECT 1 FROM label_queue_sessions WHERE queue_id = ? AND session_id = ?';
      return (await sql.value(query, id, sessionId)) !== undefined;
    },
    async entries(id, { limit, offset }) {
      const sessionIds = await sql.column<string>(
        'SELECT session_id FROM label_queue_sessions WHERE queue_id = ? ORDER BY position LIMIT ? OFFSET ?',
        ...[id, limit, offset],
      );
      const reviews = await sql.all<Actor & { session_id: string }>(
        `SELECT session_id, kind, id, name FROM label_queue_reviews JOIN people ON id = person_id
         WHERE queue_id = ? AND session_id IN ? AND finished = 1 ORDER BY session_id, person_id`,
        ...[id, sessionIds],
      );
      const bySession = groupBy(reviews, ({ session_id }) => session_id);
      return sessionIds.map((sessionId) => ({
        sessionId,
        finishedBy: (bySession.get(sessionId) ?? []).map(({ session_id: _, ...person }) => person),
      }));
    },
    async finishedCounts(id) {
      const rows = await sql.all<{ person: string; finished: number }>(
        `SELECT person_id AS person, count(*) AS finished FROM label_queue_reviews
         WHERE queue_id = ? AND finished = 1 GROUP BY person_id ORDER BY 2 DESC, 1`,
        id,
      );
      return withPeople(sql, 'person', rows);
    },
    candidates: (id, personId, { limit, offset }) => sql.all(CANDIDATES, personId, id, limit, offset),
    mark: (id, sessionId, personId, outcome) =>
      sql.transaction(async (tx) => {
        const key = [id, sessionId, personId];
        await tx.lock([`label-queue:${id}:${personId}`]);
        // A skip is replaced, so that it gets a new position. A finished review stays.
        await tx.run(`DELETE ${OWN_REVIEW} AND finished = 0`, ...key);
        await tx.insert(
          'label_queue_reviews (queue_id, session_id, person_id, finished)',
          [[...key, Number(outcome === 'finished')]],
          'DO NOTHING',
        );
      }),
  };
}
