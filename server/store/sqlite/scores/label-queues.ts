import type { Actor } from '../../../../src/lib/protocol/access.js';
import type {
  LabelQueueInput,
  LabelQueueRow,
  RubricQuestion,
} from '../../../../src/lib/protocol/label-queues.js';
import type { LabelQueueStore } from '../../score-store.js';
import type { Database } from '../database.js';
import { personJson, toPerson } from '../review/access.js';

type Row = Omit<LabelQueueRow, 'rubric' | 'createdBy'> & { rubric: string; createdBy: string };

const SELECT = `
  SELECT id, name, rubric, reviews_per_session AS reviewsPerSession, created_at AS createdAt,
    ${personJson('created_by')} AS createdBy,
    (SELECT count(*) FROM label_queue_sessions WHERE queue_id = q.id) AS sessionCount,
    (SELECT count(*) FROM (
      SELECT 1 FROM label_queue_reviews WHERE queue_id = q.id AND finished
      GROUP BY session_id HAVING count(*) >= q.reviews_per_session
    )) AS doneCount
  FROM label_queues q`;

const FINISHED_REVIEWS =
  'label_queue_reviews r WHERE r.queue_id = e.queue_id AND r.session_id = e.session_id AND r.finished';

const toQueue = (row: Row): LabelQueueRow => ({
  ...row,
  rubric: JSON.parse(row.rubric) as RubricQuestion[],
  createdBy: toPerson(row.createdBy),
});

export function sqliteLabelQueueStore(db: Database): LabelQueueStore {
  const all = db.prepare<[], Row>(`${SELECT} ORDER BY position DESC`);
  const one = db.prepare<[string], Row>(`${SELECT} WHERE id = ?`);
  const insert = db.prepare(
    'INSERT INTO label_queues (id, name, rubric, reviews_per_session, created_by, created_at) VALUES (?, ?, ?, ?, ?, ?)',
  );
  const insertSession = db.prepare('INSERT OR IGNORE INTO label_queue_sessions VALUES (?, ?, ?)');
  const edit = db.prepare(
    'UPDATE label_queues SET name = ?, rubric = ?, reviews_per_session = ? WHERE id = ?',
  );
  const remove = db.prepare('DELETE FROM label_queues WHERE id = ?');
  const holds = db.prepare('SELECT 1 FROM label_queue_sessions WHERE queue_id = ? AND session_id = ?');
  const entries = db.prepare<[string, number, number], { sessionId: string; people: string }>(
    `SELECT session_id AS sessionId,
       (SELECT json_group_array(json(${personJson('r.person_id')})) FROM ${FINISHED_REVIEWS}) AS people
     FROM label_queue_sessions e WHERE queue_id = ? ORDER BY position LIMIT ? OFFSET ?`,
  );
  const finishedCounts = db.prepare<[string], { person: string; finished: number }>(
    `SELECT ${personJson('person_id')} AS person, count(*) AS finished FROM label_queue_reviews
     WHERE queue_id = ? AND finished GROUP BY person_id ORDER BY 2 DESC`,
  );
  const candidates = db.prepare<[object], { sessionId: string; lacking: number }>(
    `SELECT e.session_id AS sessionId, q.reviews_per_session - (SELECT count(*) FROM ${FINISHED_REVIEWS}) AS lacking
     FROM label_queues q JOIN label_queue_sessions e ON e.queue_id = q.id
     LEFT JOIN label_queue_reviews own
       ON own.queue_id = q.id AND own.session_id = e.session_id AND own.person_id = @personId
     WHERE q.id = @id AND lacking > 0 AND own.finished IS NOT 1
     ORDER BY own.position NULLS FIRST, e.position LIMIT @limit OFFSET @offset`,
  );
  const mark = db.prepare(
    `INSERT OR REPLACE INTO label_queue_reviews (queue_id, session_id, person_id, finished)
     SELECT @id, @sessionId, @personId, @finished WHERE NOT EXISTS (
       SELECT 1 FROM label_queue_reviews
       WHERE queue_id = @id AND session_id = @sessionId AND person_id = @personId AND finished)`,
  );

  const add = db.transaction((id: string, queue: LabelQueueInput, by: Actor, at: string) => {
    insert.run(id, queue.name, JSON.stringify(queue.rubric), queue.reviewsPerSession, by.id, at);
    queue.sessionIds.forEach((sessionId, position) => insertSession.run(id, position, sessionId));
  });

  return {
    add: async (...args) => add(...args),
    edit: async (id, { name, rubric, reviewsPerSession }) =>
      void edit.run(name, JSON.stringify(rubric), reviewsPerSession, id),
    remove: async (id) => void remove.run(id),
    list: async () => all.all().map(toQueue),
    get: async (id) => one.all(id).map(toQueue)[0] ?? null,
    holds: async (id, sessionId) => holds.get(id, sessionId) !== undefined,
    entries: async (id, { limit, offset }) =>
      entries
        .all(id, limit, offset)
        .map(({ sessionId, people }) => ({ sessionId, finishedBy: JSON.parse(people) as Actor[] })),
    finishedCounts: async (id) =>
      finishedCounts.all(id).map(({ person, finished }) => ({ person: toPerson(person), finished })),
    candidates: async (id, personId, page) => candidates.all({ id, personId, ...page }),
    mark: async (id, sessionId, personId, outcome) =>
      void mark.run({ id, sessionId, personId, finished: Number(outcome === 'finished') }),
  };
}
