import type { InboxItem } from '../../../../src/lib/protocol/inbox.js';
import type {
  InboxStore,
  ItemFilter,
  NewAssignmentItem,
  NewCommentItem,
  PlaceCount,
  PlaceTitle,
} from '../../inbox-store.js';
import type { Database } from '../database.js';
import { personJson, toPerson } from '../review/access.js';

const TITLE_LENGTH = 200;
const EXCERPT_LENGTH = 300;

const RUN_TITLE = `substr(runs.summary ->> 'firstUserMessage', 1, ${TITLE_LENGTH})`;
const EXPERIMENT_TITLE = `substr(experiments.body ->> 'name', 1, ${TITLE_LENGTH})`;

/** The columns of the other kind of item are null. */
interface Row {
  id: string;
  kind: InboxItem['kind'];
  sender: string;
  createdAt: string;
  read: number;
  title: string;
  runId: string;
  commentId: string;
  excerpt: string;
  experimentId: string;
  count: number;
}

function toItem({ id, kind, sender, createdAt, read, title, ...row }: Row): InboxItem {
  const common = { id, from: toPerson(sender), createdAt, read: read === 1, title };
  return kind === 'assignment'
    ? { ...common, kind, experimentId: row.experimentId, count: row.count }
    : { ...common, kind, runId: row.runId, commentId: row.commentId, excerpt: row.excerpt };
}

export function sqliteInboxStore(db: Database): InboxStore {
  // Selecting from the comment skips one that was deleted in the meantime.
  const insertForComment = db.prepare<NewCommentItem>(
    `INSERT OR REPLACE INTO inbox_items (id, person_id, from_id, kind, run_id, comment_id, created_at)
     SELECT @id, @personId, @fromId, @kind, @runId, id, @createdAt FROM comments WHERE id = @commentId AND NOT deleted`,
  );
  const insertAssignment = db.prepare<NewAssignmentItem>(
    `INSERT OR REPLACE INTO inbox_items (id, person_id, from_id, kind, experiment_id, count, created_at, read)
     VALUES (@id, @personId, @fromId, 'assignment', @experimentId, @count, @createdAt, @personId = @fromId)`,
  );
  const dropAssignment = db.prepare<NewAssignmentItem>(
    'DELETE FROM inbox_items WHERE experiment_id = @experimentId AND person_id = @personId',
  );
  const counts = db.prepare<[string], PlaceCount>(
    `SELECT iif(run_id IS NULL, 'experiment', 'run') AS kind, coalesce(run_id, experiment_id) AS id,
       count(*) AS total, sum(NOT read) AS unread
     FROM inbox_items WHERE person_id = ? GROUP BY run_id, experiment_id`,
  );
  const list = db.prepare<[string, string, number, number], Row>(
    `SELECT item.id, item.kind, ${personJson('item.from_id')} AS sender, item.created_at AS createdAt, item.read,
       item.run_id AS runId, item.comment_id AS commentId, item.experiment_id AS experimentId, item.count,
       coalesce(${RUN_TITLE}, ${EXPERIMENT_TITLE}) AS title,
       substr(comments.content ->> 'body', 1, ${EXCERPT_LENGTH}) AS excerpt
     FROM inbox_items AS item
       LEFT JOIN runs ON runs.id = item.run_id
       LEFT JOIN comments ON comments.id = item.comment_id
       LEFT JOIN experiments ON experiments.id = item.experiment_id
     WHERE item.person_id = ? AND coalesce(item.run_id, item.experiment_id) IN (SELECT value FROM json_each(?))
     ORDER BY item.position DESC LIMIT ? OFFSET ?`,
  );
  const markRead = db.prepare<Record<'personId' | keyof ItemFilter, string | null>>(
    `UPDATE inbox_items SET read = 1 WHERE person_id = @personId AND NOT read
       AND (@ids IS NULL OR id IN (SELECT value FROM json_each(@ids))) AND (@runId IS NULL OR run_id = @runId)
       AND (@experimentId IS NULL OR experiment_id = @experimentId)`,
  );
  const runTitles = db.prepare<[string], PlaceTitle & { experimentId: string | null }>(
    `SELECT id, ${RUN_TITLE} AS title, summary ->> 'createdAt' AS createdAt, experiment_id AS experimentId
     FROM runs WHERE id IN (SELECT value FROM json_each(?)) ORDER BY position DESC`,
  );
  const experimentTitles = db.prepare<[string], PlaceTitle>(
    `SELECT id, ${EXPERIMENT_TITLE} AS title, body ->> 'createdAt' AS createdAt
     FROM experiments WHERE id IN (SELECT value FROM json_each(?)) ORDER BY position DESC`,
  );
  const addForComment = db.transaction((items: NewCommentItem[]) => {
    for (const item of items) insertForComment.run(item);
  });

  return {
    addForComment: async (items) => addForComment(items),
    setAssignment: async (item) => void (item.count > 0 ? insertAssignment : dropAssignment).run(item),
    counts: async (personId) => counts.all(personId),
    list: async (personId, placeIds, { limit, offset }) =>
      list.all(personId, JSON.stringify(placeIds), limit, offset).map(toItem),
    markRead: async (personId, { ids, runId = null, experimentId = null }) =>
      markRead.run({ personId, ids: ids ? JSON.stringify(ids) : null, runId, experimentId }).changes > 0,
    runTitles: async (runIds) => runTitles.all(JSON.stringify(runIds)),
    experimentTitles: async (experimentIds) => experimentTitles.all(JSON.stringify(experimentIds)),
  };
}
