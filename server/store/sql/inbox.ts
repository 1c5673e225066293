import type { Actor } from '../../../src/lib/protocol/access.js';
import type { InboxItem } from '../../../src/lib/protocol/inbox.js';
import type { RunSummary } from '../../../src/lib/protocol/run.js';
import type { ExperimentRecord } from '../experiment-store.js';
import type { InboxStore, NewCommentItem } from '../inbox-store.js';
import type { CommentContent } from '../review-store.js';
import { holdRow } from './hold.js';
import { fromJson } from './json.js';
import { withPeople } from './people.js';
import type { Sql } from './sql.js';

const TITLE_LENGTH = 200;
const EXCERPT_LENGTH = 300;

/** The first characters of a text, never half of one. */
const startOf = (text: string, length: number) => [...text.slice(0, 2 * length)].slice(0, length).join('');

/** The columns of the other kind of item are null. */
interface Row {
  id: string;
  kind: InboxItem['kind'];
  from: string;
  createdAt: string;
  read: number;
  runId: string;
  commentId: string;
  content: string;
  experimentId: string;
  count: number;
}

function toItem(row: Omit<Row, 'from'> & { from: Actor }, title: string): InboxItem {
  const { id, kind, from, createdAt, read } = row;
  const common = { id, from, createdAt, read: read === 1, title };
  if (kind === 'assignment') return { ...common, kind, experimentId: row.experimentId, count: row.count };
  const excerpt = startOf(fromJson<CommentContent>(row.content).body, EXCERPT_LENGTH);
  return { ...common, kind, runId: row.runId, commentId: row.commentId, excerpt };
}

async function addForComment(tx: Sql, item: NewCommentItem): Promise<void> {
  const { id, personId, fromId, kind, runId, commentId, createdAt } = item;
  if (!(await holdRow(tx, 'comments', commentId))) return;
  if (await tx.value('SELECT deleted FROM comments WHERE id = ?', commentId)) return;
  await tx.run('DELETE FROM inbox_items WHERE comment_id = ? AND person_id = ?', commentId, personId);
  await tx.insert('inbox_items (id, person_id, from_id, kind, run_id, comment_id, created_at)', [
    [id, personId, fromId, kind, runId, commentId, createdAt],
  ]);
}

export function inboxStore(sql: Sql): InboxStore {
  async function runTitles(runIds: string[]) {
    const rows = await sql.all<{ id: string; summary: string; experimentId: string | null }>(
      'SELECT id, summary, experiment_id AS "experimentId" FROM runs WHERE id IN ? ORDER BY position DESC',
      runIds,
    );
    return rows.map(({ summary, ...run }) => {
      const { firstUserMessage, createdAt } = fromJson<RunSummary>(summary);
      return { ...run, title: startOf(firstUserMessage ?? '', TITLE_LENGTH), createdAt };
    });
  }

  async function experimentTitles(experimentIds: string[]) {
    const query = 'SELECT body FROM experiments WHERE id IN ? ORDER BY position DESC';
    return (await sql.column<string>(query, experimentIds)).map((body) => {
      const { id, name, createdAt } = fromJson<ExperimentRecord>(body);
      return { id, title: startOf(name, TITLE_LENGTH), createdAt };
    });
  }

  return {
    addForComment: (items) =>
      sql.transaction(async (tx) => {
        // This is the lock under which a run's comments are deleted.
        await tx.lock(items.map(({ runId }) => `comments:${runId}`));
        for (const item of items) await addForComment(tx, item);
      }),
    setAssignment: ({ id, personId, fromId, experimentId, count, createdAt }) =>
      sql.transaction(async (tx) => {
        await tx.lock([`inbox:${personId}`]);
        await tx.run(
          'DELETE FROM inbox_items WHERE experiment_id = ? AND person_id = ?',
          experimentId,
          personId,
        );
        if (count === 0) return;
        await tx.insert(
          'inbox_items (id, person_id, from_id, kind, experiment_id, count, created_at, read)',
          [[id, personId, fromId, 'assignment', experimentId, count, createdAt, Number(personId === fromId)]],
        );
      }),
    counts: (personId) =>
      sql.all(
        `SELECT CASE WHEN run_id IS NULL THEN 'experiment' ELSE 'run' END AS kind, coalesce(run_id, experiment_id) AS id,
           count(*) AS total, sum(1 - read) AS unread
         FROM inbox_items WHERE person_id = ? GROUP BY run_id, experiment_id`,
        personId,
      ),
    async list(personId, placeIds, { limit, offset }) {
      const rows = await sql.all<Row>(
        `SELECT item.id, item.kind, item.from_id AS "from", item.created_at AS "createdAt", item.read, item.count,
           item.run_id AS "runId", item.comment_id AS "commentId", item.experiment_id AS "experimentId", content
         FROM inbox_items AS item LEFT JOIN comments ON comments.id = item.comment_id
         WHERE item.person_id = ? AND coalesce(item.run_id, item.experiment_id) IN ?
         ORDER BY item.position DESC LIMIT ? OFFSET ?`,
        ...[personId, placeIds, limit, offset],
      );
      const placeOf = (row: Pick<Row, 'runId' | 'experimentId'>) => row.runId ?? row.experimentId;
      const places = [
        ...(await runTitles(rows.map(placeOf))),
        ...(await experimentTitles(rows.map(placeOf))),
      ];
      const titles = new Map(places.map(({ id, title }) => [id, title]));
      return (await withPeople(sql, 'from', rows)).map((row) => toItem(row, titles.get(placeOf(row)) ?? ''));
    },
    async markRead(personId, { ids, runId, experimentId }) {
      const tests = { 'id IN ?': ids, 'run_id = ?': runId, 'experiment_id = ?': experimentId };
      const given = Object.entries(tests).filter(([, value]) => value !== undefined);
      const where = ['person_id = ?', 'read = 0', ...given.map(([test]) => test)].join(' AND ');
      const values = given.map(([, value]) => value!);
      return (await sql.run(`UPDATE inbox_items SET read = 1 WHERE ${where}`, personId, ...values)) > 0;
    },
    runTitles,
    experimentTitles,
  };
}
