import type { ScoreSource } from '../../../../src/lib/protocol/scores.js';
import type { NewScore, ResponseSpan, ScoreStore } from '../../score-store.js';
import type { Database } from '../database.js';

function valueColumns({ value, label }: NewScore): {
  kind: string;
  number: number | null;
  label: string | null;
} {
  if (typeof value === 'string') return { kind: 'label', number: null, label: value };
  if (typeof value === 'number') return { kind: 'number', number: value, label };
  return { kind: 'boolean', number: Number(value), label: String(value) };
}

export function sqliteScoreStore(db: Database): ScoreStore {
  const upsert = db.prepare(
    `INSERT INTO scores
       (id, session_id, trace_id, span_id, response_id, name, kind, number, label, source, author_id, created_at, comment)
     VALUES (@id, @sessionId, @traceId, @spanId, @responseId, @name, @kind, @number, @label, @source, @authorId,
       @createdAt, nullif(@comment, ''))
     ON CONFLICT (id) DO UPDATE SET session_id = @sessionId, trace_id = @traceId, span_id = @spanId,
       response_id = @responseId, name = @name, kind = @kind, number = @number, label = @label,
       comment = nullif(coalesce(@comment, comment), '')`,
  );
  const originOf = db.prepare<[string], { source: ScoreSource; authorId: string | null }>(
    'SELECT source, author_id AS authorId FROM scores WHERE id = ?',
  );
  const remove = db.prepare(
    'DELETE FROM scores WHERE id IN (SELECT value FROM json_each(?)) AND comment_id IS NULL',
  );
  const awaited = db
    .prepare<[number], string>(
      `SELECT response_id FROM scores INDEXED BY scores_by_response WHERE response_id IS NOT NULL
       GROUP BY response_id ORDER BY max(position) DESC LIMIT ?`,
    )
    .pluck();
  const anchorOne = db.prepare(
    'UPDATE scores SET trace_id = @traceId, span_id = @spanId, response_id = NULL WHERE response_id = @responseId',
  );

  const save = db.transaction((scores: NewScore[]) => {
    for (const score of scores) upsert.run({ ...score, ...valueColumns(score) });
  });
  const anchor = db.transaction((responses: ResponseSpan[]) => {
    for (const response of responses) anchorOne.run(response);
  });

  return {
    save: async (scores) => save(scores),
    originOf: async (id) => originOf.get(id) ?? null,
    remove: async (ids) => remove.run(JSON.stringify(ids)).changes,
    scrub: async () => void db.pragma('wal_checkpoint(TRUNCATE)'),
    awaitedResponses: async (limit) => awaited.all(limit),
    anchor: async (responses) => anchor(responses),
  };
}
