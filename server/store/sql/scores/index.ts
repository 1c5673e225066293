import { FREE_LABEL } from '../../../../src/lib/protocol/score-rules.js';
import type { ScoreSource } from '../../../../src/lib/protocol/scores.js';
import type { NewScore, ScoreStore } from '../../score-store.js';
import { hint } from '../hint.js';
import type { Scrub, Sql, SqlValue } from '../sql.js';

/** The columns `kind`, `number` and `label`. */
function valueColumns({ value, label }: NewScore): SqlValue[] {
  if (typeof value === 'string') return ['label', null, value];
  if (typeof value === 'number') return ['number', value, label];
  return ['boolean', Number(value), String(value)];
}

/** One score for each id, as if they had been saved one after another. */
function lastOfEach(scores: NewScore[]): NewScore[] {
  const byId = new Map<string, NewScore>();
  for (const score of scores) {
    const { source, authorId, createdAt, comment } = byId.get(score.id) ?? score;
    byId.set(score.id, { ...score, source, authorId, createdAt, comment: score.comment ?? comment });
  }
  return [...byId.values()];
}

async function save(tx: Sql, scores: NewScore[]): Promise<void> {
  await tx.insert(
    `scores (id, session_id, trace_id, span_id, response_id, name, kind, number, label, source, author_id, created_at,
       comment)`,
    scores.map((score) => [
      ...[score.id, score.sessionId, score.traceId, score.spanId, score.responseId, score.name],
      ...[...valueColumns(score), score.source, score.authorId, score.createdAt, score.comment || null],
    ]),
    `(id) DO UPDATE SET session_id = excluded.session_id, trace_id = excluded.trace_id, span_id = excluded.span_id,
       response_id = excluded.response_id, name = excluded.name, kind = excluded.kind, number = excluded.number,
       label = excluded.label, comment = coalesce(excluded.comment, scores.comment)`,
  );
  const cleared = scores.filter(({ comment }) => comment === '').map(({ id }) => id);
  if (cleared.length > 0) await tx.run('UPDATE scores SET comment = NULL WHERE id IN ?', cleared);
}

/** Keeps a comment's labels as scores on the session that its run replays. */
export async function saveCommentLabels(tx: Sql, commentId: string, labels: string[]): Promise<void> {
  await tx.run('DELETE FROM scores WHERE comment_id = ?', commentId);
  for (const [index, label] of labels.entries()) {
    await tx.run(
      `INSERT INTO scores (id, session_id, name, kind, label, source, author_id, comment_id, created_at)
       SELECT ?, r.source_session_id, ?, 'label', ?, 'comment', c.author_id, c.id, c.created_at
       FROM comments c JOIN runs r ON r.id = c.run_id WHERE c.id = ?`,
      ...[`${commentId}-${index}`, FREE_LABEL, label, commentId],
    );
  }
}

export function scoreStore(sql: Sql, scrub: Scrub): ScoreStore {
  // Left to itself, SQLite reads every score in order of position.
  const byResponse = hint(sql, 'INDEXED BY scores_by_response');
  return {
    save: (scores) => sql.transaction((tx) => save(tx, lastOfEach(scores))),
    async originOf(id) {
      const query = 'SELECT source, author_id AS "authorId" FROM scores WHERE id = ?';
      return (await sql.get<{ source: ScoreSource; authorId: string | null }>(query, id)) ?? null;
    },
    remove: (ids) => sql.run('DELETE FROM scores WHERE id IN ? AND comment_id IS NULL', ids),
    scrub,
    awaitedResponses: (limit) =>
      sql.column(
        `SELECT response_id FROM scores ${byResponse} WHERE response_id IS NOT NULL
         GROUP BY response_id ORDER BY max(position) DESC LIMIT ?`,
        limit,
      ),
    anchor: (responses) =>
      sql.transaction(async (tx) => {
        for (const { traceId, spanId, responseId } of responses) {
          const query =
            'UPDATE scores SET trace_id = ?, span_id = ?, response_id = NULL WHERE response_id = ?';
          await tx.run(query, traceId, spanId, responseId);
        }
      }),
  };
}
