// Runs in the telemetry read worker, which attaches `review.db`.
import { parseScoreCondition } from '../../../../src/lib/domain/score-filter.js';
import type { Score, ScoreOverview, ScoreQuery, ScoreSummary } from '../../../../src/lib/protocol/scores.js';
import type { SessionFilter } from '../../../../src/lib/protocol/telemetry.js';
import { groupBy } from '../../../util/group-by.js';
import type { ResponseSpan } from '../../score-store.js';
import { attributeWord } from '../telemetry/attribute-words.js';
import type { Connection } from '../telemetry/connection.js';
import { pageOfSessions, toCondition } from '../telemetry/filter.js';
import { RecordReader, spanRows } from '../telemetry/record-rows.js';
import { chartTimelineOf } from '../telemetry/timeline.js';
import { TextReader } from '../telemetry/shared-texts.js';
import { fromScores, fromSessions, SESSION_OF_SCORE } from './joins.js';
import { GROUP_COLUMNS, summarize, summarizeByName, type Group } from './summaries.js';

export const MAX_NAMES_LISTED = 200;
export const MAX_NAMES_CHARTED = 12;

const RESPONSE_ID = 'gen_ai.response.id';

interface Row extends Omit<Score, 'value' | 'author' | 'from'> {
  kind: 'number' | 'boolean' | 'label';
  number: number | null;
  author: string | null;
  origin: string | null;
}

const personJson = (column: string) =>
  `(SELECT json_object('kind', kind, 'id', people.id, 'name', name) FROM people WHERE people.id = ${column})`;
const toPerson = (json: string) => JSON.parse(json) as Score['author'];

const SELECT = `
  SELECT c.id, c.name, c.kind, c.number, c.label, c.comment, c.source, ${personJson('c.author_id')} AS author,
    ${SESSION_OF_SCORE} AS sessionId, c.trace_id AS traceId, c.span_id AS spanId, c.created_at AS createdAt,
    (SELECT json_object('runId', run_id, 'commentId', id, 'arm', anchor ->> 'arm')
     FROM comments WHERE id = c.comment_id) AS origin
  FROM scores c`;

function toScore({ kind, number, label, author, origin, ...row }: Row): Score {
  return {
    ...row,
    value: kind === 'label' ? label! : kind === 'boolean' ? number === 1 : number!,
    label: kind === 'number' ? label : null,
    author: author === null ? null : toPerson(author),
    from: origin === null ? null : (JSON.parse(origin) as Score['from']),
  };
}

export function listScores(
  sql: Connection,
  { sessionId, traceId, name, limit, offset }: ScoreQuery,
): Score[] {
  // The first part finds the scores of a session that has not arrived, or is gone.
  const ofSession = `c.position IN (SELECT position FROM scores WHERE session_id = @sessionId
    UNION ALL ${fromSessions('c.position', 's.session_id = @sessionId')})`;
  const clauses = [
    sessionId !== undefined && ofSession,
    traceId !== undefined && 'c.trace_id = @traceId',
    name !== undefined && `${(sessionId ?? traceId) ? '+' : ''}c.name = @name`,
  ].filter(Boolean);
  const query = `${SELECT} WHERE ${clauses.join(' AND ') || 'TRUE'} ORDER BY c.position LIMIT @limit OFFSET @offset`;
  const scores = sql.all<Row>(query, { sessionId, traceId, name, limit, offset }).map(toScore);
  // The score of a trace that holds several sessions belongs to each of them.
  return sessionId === undefined ? scores : scores.map((score) => ({ ...score, sessionId }));
}

export function scoreNames(sql: Connection): ScoreSummary[] {
  const groups = sql.all<Group>(`SELECT ${GROUP_COLUMNS} FROM scores GROUP BY name, label`);
  return summarizeByName(groups).slice(0, MAX_NAMES_LISTED);
}

/** Uses the same buckets as the overview of model calls, so that the charts line up. */
export function scoreOverview(sql: Connection, filter: SessionFilter): ScoreOverview {
  const condition = toCondition(sql, filter);
  const { bucketMs, bucketStarts } = chartTimelineOf(sql, filter, condition);
  if (bucketStarts.length === 0 || sql.value('SELECT 1 FROM scores') === undefined) {
    return { bucketMs, bucketStarts, scores: [], omitted: 0 };
  }
  const sessions = pageOfSessions(sql, condition, 's.start_ms', {
    limit: Number.MAX_SAFE_INTEGER,
    offset: 0,
  });
  const columns = 'CAST((s.start_ms - @start) / @bucketMs AS INTEGER) AS bucket, c.name, c.label, c.number';
  const hasFewerScores = sql.value<number>('SELECT max(position) FROM scores')! < sessions.length;
  const scored = hasFewerScores
    ? fromScores(columns, '+s.id IN chosen')
    : fromSessions(columns, 's.id IN chosen');
  const groups = sql.all<Group & { bucket: number }>(
    `WITH chosen AS MATERIALIZED (SELECT value FROM json_each(@sessions))
     SELECT bucket, ${GROUP_COLUMNS} FROM (${scored}) GROUP BY name, bucket, label`,
    { sessions: JSON.stringify(sessions), start: bucketStarts[0], bucketMs },
  );
  const filtered = new Set(filter.score?.map((expression) => parseScoreCondition(expression)?.name));
  const totals = summarizeByName(groups).sort(
    (a, b) => Number(filtered.has(b.name)) - Number(filtered.has(a.name)),
  );
  const byName = groupBy(groups, ({ name }) => name);
  const scores = totals.slice(0, MAX_NAMES_CHARTED).map((total) => {
    const byBucket = groupBy(byName.get(total.name) ?? [], ({ bucket }) => bucket);
    return { ...total, buckets: bucketStarts.map((_, at) => summarize(byBucket.get(at) ?? [])) };
  });
  return { bucketMs, bucketStarts, scores, omitted: totals.length - scores.length };
}

export function responseSpans(sql: Connection, responseIds: string[]): ResponseSpan[] {
  const reader = new RecordReader(new TextReader(sql));
  const traces = `SELECT t.id, t.trace_id AS traceId FROM attribute_index a
    JOIN traces t ON t.id = a.rowid & 0xffffffff WHERE attribute_index MATCH ? LIMIT 10`;
  return responseIds.flatMap((responseId) => {
    const word = `"${attributeWord(`${RESPONSE_ID}=${responseId}`)}"`;
    for (const { id, traceId } of sql.all<{ id: number; traceId: string }>(traces, word)) {
      const row = spanRows(sql, id).find(
        (it) => reader.span(traceId, it).attributes[RESPONSE_ID] === responseId,
      );
      if (row) return { responseId, traceId, spanId: row.span_id };
    }
    return [];
  });
}
