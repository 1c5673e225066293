import type { Actor } from '../../../../src/lib/protocol/access.js';
import type { Comment, CommentAnchor, Reaction } from '../../../../src/lib/protocol/review.js';
import type { CommentContent, CommentStore, NewComment } from '../../review-store.js';
import type { Database } from '../database.js';
import { personJson, toPerson } from './access.js';

interface Row extends Pick<Comment, 'id' | 'parentId' | 'createdAt' | 'editedAt' | 'resolvedAt'> {
  anchor: string;
  content: string;
  author: string;
  resolvedBy: string | null;
  reactions: string;
  deleted: number;
}

const SELECT = `
  SELECT id, parent_id AS parentId, anchor, content, created_at AS createdAt, edited_at AS editedAt,
    resolved_at AS resolvedAt, deleted, ${personJson('author_id')} AS author,
    ${personJson('resolved_by')} AS resolvedBy,
    (SELECT json_group_array(json_array(emoji, json(${personJson('person_id')})) ORDER BY reactions.rowid)
     FROM reactions WHERE comment_id = comments.id) AS reactions
  FROM comments WHERE run_id = ?`;

const NO_CONTENT: CommentContent = { body: '', labels: [], mentions: [] };

function toComment({ anchor, content, ...row }: Row): Comment {
  const reactions = new Map<Reaction, Comment['author'][]>();
  for (const [emoji, person] of JSON.parse(row.reactions) as [Reaction, Comment['author']][]) {
    reactions.set(emoji, [...(reactions.get(emoji) ?? []), person]);
  }
  return {
    ...row,
    ...(JSON.parse(anchor) as CommentAnchor),
    ...(JSON.parse(content) as CommentContent),
    author: toPerson(row.author),
    resolvedBy: row.resolvedBy === null ? null : toPerson(row.resolvedBy),
    reactions: [...reactions].map(([emoji, people]) => ({ emoji, people })),
    deleted: row.deleted === 1,
  };
}

export function sqliteCommentStore(db: Database): CommentStore {
  const all = db.prepare<[string], Row>(`${SELECT} ORDER BY position`);
  const one = db.prepare<[string, string], Row>(`${SELECT} AND id = ?`);
  const count = db.prepare<[string], number>('SELECT count FROM comment_counts WHERE run_id = ?').pluck();
  const byKey = db
    .prepare<[string, string, string | null], string>(
      'SELECT id FROM comments WHERE run_id = ? AND author_id = ? AND idempotency_key = ?',
    )
    .pluck();
  const authorsIn = db
    .prepare<{ id: string }, string>(
      `SELECT DISTINCT ${personJson('author_id')} FROM comments WHERE (id = @id OR parent_id = @id) AND NOT deleted`,
    )
    .pluck();
  const mentioning = db.prepare<[string], { id: string; runId: string; content: string }>(
    `SELECT id, run_id AS runId, content FROM comments
     WHERE EXISTS (SELECT 1 FROM json_each(content, '$.mentions') WHERE value ->> 'id' = ?)`,
  );
  const setContent = db.prepare('UPDATE comments SET content = ? WHERE id = ?');
  const insert = db.prepare(
    `INSERT INTO comments (id, run_id, parent_id, author_id, anchor, content, created_at, idempotency_key)
     VALUES (@id, @runId, @parentId, @authorId, @anchor, @content, @createdAt, @idempotencyKey)`,
  );
  const edit = db.prepare('UPDATE comments SET content = ?, edited_at = ? WHERE id = ? AND NOT deleted');
  const resolve = db.prepare('UPDATE comments SET resolved_by = ?, resolved_at = ? WHERE id = ?');
  const empty = db
    .prepare<[string, string], string | null>(
      'UPDATE comments SET content = ?, deleted = 1 WHERE id = ? RETURNING parent_id',
    )
    .pluck();
  const dropIfEmptyAndAlone = db.prepare(
    `DELETE FROM comments
     WHERE id = @id AND deleted AND NOT EXISTS (SELECT 1 FROM comments WHERE parent_id = @id)`,
  );
  const addReaction = db.prepare('INSERT INTO reactions VALUES (?, ?, ?) ON CONFLICT DO NOTHING');
  const dropReaction = db.prepare(
    'DELETE FROM reactions WHERE comment_id = ? AND person_id = ? AND emoji = ?',
  );
  const dropReactions = db.prepare('DELETE FROM reactions WHERE comment_id = ?');
  const runsNaming = db
    .prepare<{ personId: string }, string>(
      `SELECT DISTINCT run_id FROM comments WHERE @personId IN (author_id, resolved_by)
       OR id IN (SELECT comment_id FROM reactions WHERE person_id = @personId)`,
    )
    .pluck();
  const seenAt = db
    .prepare<[string, string], string>('SELECT seen_at FROM visits WHERE run_id = ? AND person_id = ?')
    .pluck();
  const markSeen = db.prepare('INSERT OR REPLACE INTO visits VALUES (?, ?, ?)');

  const add = db.transaction(({ body, labels, mentions, anchor, ...comment }: NewComment, limit: number) => {
    const earlier = byKey.get(comment.runId, comment.authorId, comment.idempotencyKey);
    if (earlier) return earlier;
    if ((count.get(comment.runId) ?? 0) >= limit) return null;
    insert.run({
      ...comment,
      anchor: JSON.stringify(anchor),
      content: JSON.stringify({ body, labels, mentions }),
    });
    return comment.id;
  });

  const moveMentions = db.transaction((fromId: string, { kind, id }: Actor) => {
    const rows = mentioning.all(fromId);
    for (const row of rows) {
      const content = JSON.parse(row.content) as CommentContent;
      // The name stays, because it is what the comment's text says.
      const mentions = content.mentions.map((each) => (each.id === fromId ? { ...each, kind, id } : each));
      setContent.run(JSON.stringify({ ...content, mentions }), row.id);
    }
    return [...new Set(rows.map(({ runId }) => runId))];
  });

  const remove = db.transaction((id: string) => {
    const parentId = empty.get(JSON.stringify(NO_CONTENT), id);
    dropReactions.run(id);
    dropIfEmptyAndAlone.run({ id });
    if (parentId) dropIfEmptyAndAlone.run({ id: parentId });
  });

  return {
    list: async (runId) => all.all(runId).map(toComment),
    get: async (runId, commentId) => one.all(runId, commentId).map(toComment)[0] ?? null,
    add: async (comment, limit) => add(comment, limit),
    edit: async (commentId, content, at) => void edit.run(JSON.stringify(content), at, commentId),
    remove: async (commentId) => remove(commentId),
    resolve: async (commentId, done) => void resolve.run(done?.by ?? null, done?.at ?? null, commentId),
    react: async (commentId, personId, emoji, on) =>
      void (on ? addReaction : dropReaction).run(commentId, personId, emoji),
    authorsIn: async (id) => authorsIn.all({ id }).map(toPerson),
    moveMentions: async (fromId, to) => moveMentions(fromId, to),
    runsNaming: async (personId) => runsNaming.all({ personId }),
    seenAt: async (runId, personId) => seenAt.get(runId, personId) ?? null,
    markSeen: async (runId, personId, at) => void markSeen.run(runId, personId, at),
  };
}
