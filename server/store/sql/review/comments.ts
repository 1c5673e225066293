import type { Actor } from '../../../../src/lib/protocol/access.js';
import type { Comment, CommentAnchor, Reaction } from '../../../../src/lib/protocol/review.js';
import { groupBy } from '../../../util/group-by.js';
import type { CommentContent, CommentStore, NewComment } from '../../review-store.js';
import { holdRow } from '../hold.js';
import { peopleOf } from '../people.js';
import { saveCommentLabels } from '../scores/index.js';
import type { Sql } from '../sql.js';

interface Row extends Pick<Comment, 'id' | 'parentId' | 'createdAt' | 'editedAt' | 'resolvedAt'> {
  anchor: string;
  content: string;
  author: string;
  resolvedBy: string | null;
  deleted: number;
}

const NO_CONTENT: CommentContent = { body: '', labels: [], mentions: [] };

async function read(sql: Sql, where: string, ...values: string[]): Promise<Comment[]> {
  const rows = await sql.all<Row>(
    `SELECT id, parent_id AS "parentId", anchor, content, created_at AS "createdAt", edited_at AS "editedAt",
       resolved_at AS "resolvedAt", deleted, author_id AS author, resolved_by AS "resolvedBy"
     FROM comments WHERE ${where} ORDER BY position`,
    ...values,
  );
  if (rows.length === 0) return [];
  const reactions = await sql.all<{ id: string; emoji: Reaction; person: string }>(
    `SELECT id, emoji, person_id AS person FROM comments JOIN reactions ON comment_id = id
     WHERE ${where} ORDER BY reactions.rowid`,
    ...values,
  );
  const people = await peopleOf(sql, [
    ...rows.flatMap(({ author, resolvedBy }) => [author, resolvedBy]),
    ...reactions.map(({ person }) => person),
  ]);
  const reactionsTo = groupBy(reactions, ({ id }) => id);
  return rows.map(({ anchor, content, ...row }) => ({
    ...row,
    ...(JSON.parse(anchor) as CommentAnchor),
    ...(JSON.parse(content) as CommentContent),
    author: people.get(row.author)!,
    resolvedBy: row.resolvedBy === null ? null : people.get(row.resolvedBy)!,
    reactions: Array.from(
      groupBy(reactionsTo.get(row.id) ?? [], ({ emoji }) => emoji),
      ([emoji, given]) => ({ emoji, people: given.map(({ person }) => people.get(person)!) }),
    ),
    deleted: row.deleted === 1,
  }));
}

/** Changes to one run's comments take turns. The limit, the keys and the emptying of threads all depend on that. */
const lockOf = (runId: string) => `comments:${runId}`;

/** Takes the lock of a comment's run. Returns the run, unless the comment is gone. */
async function lockRunOf(tx: Sql, commentId: string): Promise<string | undefined> {
  const runId = await tx.value<string>('SELECT run_id FROM comments WHERE id = ?', commentId);
  if (runId) await tx.lock([lockOf(runId)]);
  return runId;
}

/** A count is kept, so that checking the limit does not count a run's comments each time. */
const addToCount = (tx: Sql, runId: string, added: number) =>
  tx.insert(
    'comment_counts (run_id, count)',
    [[runId, added]],
    '(run_id) DO UPDATE SET count = comment_counts.count + excluded.count',
  );

async function add(tx: Sql, comment: NewComment, limit: number): Promise<string | null> {
  const { id, runId, parentId, authorId, anchor, body, labels, mentions, createdAt, idempotencyKey } =
    comment;
  await tx.lock([lockOf(runId)]);
  const byKey = 'SELECT id FROM comments WHERE run_id = ? AND author_id = ? AND idempotency_key = ?';
  const earlier = idempotencyKey !== null && (await tx.value<string>(byKey, runId, authorId, idempotencyKey));
  if (earlier) return earlier;
  const count = await tx.value<number>('SELECT count FROM comment_counts WHERE run_id = ?', runId);
  if ((count ?? 0) >= limit) return null;
  const content = JSON.stringify({ body, labels, mentions });
  await tx.insert(
    'comments (id, run_id, parent_id, author_id, anchor, content, created_at, idempotency_key)',
    [[id, runId, parentId, authorId, JSON.stringify(anchor), content, createdAt, idempotencyKey]],
  );
  await addToCount(tx, runId, 1);
  if (labels.length > 0) await saveCommentLabels(tx, id, labels);
  return id;
}

async function remove(tx: Sql, commentId: string): Promise<void> {
  const runId = await lockRunOf(tx, commentId);
  if (!runId) return;
  const [parentId] = await tx.column<string | null>(
    'UPDATE comments SET content = ?, deleted = 1 WHERE id = ? RETURNING parent_id',
    ...[JSON.stringify(NO_CONTENT), commentId],
  );
  // A comment that has replies stays as a placeholder, so the foreign keys do not remove these.
  for (const table of ['reactions', 'inbox_items', 'scores']) {
    await tx.run(`DELETE FROM ${table} WHERE comment_id = ?`, commentId);
  }
  for (const id of parentId ? [commentId, parentId] : [commentId]) {
    const dropped = await tx.run(
      'DELETE FROM comments WHERE id = ? AND deleted = 1 AND NOT EXISTS (SELECT 1 FROM comments WHERE parent_id = ?)',
      ...[id, id],
    );
    if (dropped > 0) await addToCount(tx, runId, -1);
  }
}

async function moveMentions(tx: Sql, fromId: string, { kind, id }: Actor): Promise<string[]> {
  // This also finds a comment that only quotes the id, so each is checked below.
  const naming = () =>
    tx.all<{ id: string; run_id: string; content: string }>(
      'SELECT id, run_id, content FROM comments WHERE content LIKE ?',
      `%"${fromId}"%`,
    );
  await tx.lock((await naming()).map((row) => lockOf(row.run_id)));
  const runIds = new Set<string>();
  for (const row of await naming()) {
    const content = JSON.parse(row.content) as CommentContent;
    if (!content.mentions.some((each) => each.id === fromId)) continue;
    // The name stays, because it is what the comment's text says.
    const mentions = content.mentions.map((each) => (each.id === fromId ? { ...each, kind, id } : each));
    await tx.run(
      'UPDATE comments SET content = ? WHERE id = ?',
      JSON.stringify({ ...content, mentions }),
      row.id,
    );
    runIds.add(row.run_id);
  }
  return [...runIds];
}

export function commentStore(sql: Sql): CommentStore {
  return {
    list: (runId) => read(sql, 'run_id = ?', runId),
    get: async (runId, commentId) => (await read(sql, 'run_id = ? AND id = ?', runId, commentId))[0] ?? null,
    add: (comment, limit) => sql.transaction((tx) => add(tx, comment, limit)),
    edit: (commentId, content, at) =>
      sql.transaction(async (tx) => {
        await lockRunOf(tx, commentId);
        const query = 'UPDATE comments SET content = ?, edited_at = ? WHERE id = ? AND deleted = 0';
        if (await tx.run(query, JSON.stringify(content), at, commentId)) {
          await saveCommentLabels(tx, commentId, content.labels);
        }
      }),
    remove: (commentId) => sql.transaction((tx) => remove(tx, commentId)),
    async resolve(commentId, done) {
      const query = 'UPDATE comments SET resolved_by = ?, resolved_at = ? WHERE id = ?';
      await sql.run(query, done?.by ?? null, done?.at ?? null, commentId);
    },
    react: (commentId, personId, emoji, on) =>
      sql.transaction(async (tx) => {
        const row = [commentId, personId, emoji];
        if (!on)
          await tx.run('DELETE FROM reactions WHERE comment_id = ? AND person_id = ? AND emoji = ?', ...row);
        else if (await holdRow(tx, 'comments', commentId)) {
          await tx.insert('reactions (comment_id, person_id, emoji)', [row], 'DO NOTHING');
        }
      }),
    authorsIn: (id) =>
      sql.all(
        `SELECT kind, id, name FROM people
         WHERE id IN (SELECT author_id FROM comments WHERE (comments.id = ? OR parent_id = ?) AND deleted = 0)`,
        ...[id, id],
      ),
    moveMentions: (fromId, to) => sql.transaction((tx) => moveMentions(tx, fromId, to)),
    runsNaming: (personId) =>
      sql.column(
        `SELECT DISTINCT run_id FROM comments WHERE ? IN (author_id, resolved_by)
         OR id IN (SELECT comment_id FROM reactions WHERE person_id = ?)`,
        ...[personId, personId],
      ),
    seenAt: async (runId, personId) =>
      (await sql.value<string>(
        'SELECT seen_at FROM visits WHERE run_id = ? AND person_id = ?',
        runId,
        personId,
      )) ?? null,
    markSeen: (runId, personId, at) =>
      sql.insert(
        'visits (run_id, person_id, seen_at)',
        [[runId, personId, at]],
        '(run_id, person_id) DO UPDATE SET seen_at = excluded.seen_at',
      ),
  };
}
