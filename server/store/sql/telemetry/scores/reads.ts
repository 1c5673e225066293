import type { Score, ScoreQuery, ScoreSummary } from '../../../../../src/lib/protocol/scores.js';
import {
  MAX_NAMES_LISTED,
  summarizeByName,
  type ScoreGroup,
} from '../../../../telemetry/aggregates/scores.js';
import { attributeWord } from '../../../../telemetry/attribute-words.js';
import { batchesOf } from '../../../../util/batches.js';
import type { ResponseSpan } from '../../../score-store.js';
import { hint } from '../../hint.js';
import { peopleOf } from '../../people.js';
import type { Sql } from '../../sql.js';
import { clause } from '../list/clause.js';
import { readSpans, spanRows } from '../records.js';
import { engineOf } from '../search/engines.js';
import { fromSessions, MEAN, SESSION_OF_SCORE } from './joins.js';

const RESPONSE_ID = 'gen_ai.response.id';
const RESPONSES_PER_SEARCH = 100;
/** A mock may give every response the same id, so only this many traces are read for each. */
const TRACES_PER_RESPONSE = 10;

interface Row extends Omit<Score, 'value' | 'author' | 'from'> {
  kind: 'number' | 'boolean' | 'label';
  number: number | null;
  authorId: string | null;
  commentId: string | null;
  runId: string | null;
  anchor: string | null;
}

const SELECT = `
  SELECT c.id, c.name, c.kind, c.number, c.label, c.comment, c.source, c.author_id AS "authorId",
    ${SESSION_OF_SCORE} AS "sessionId", c.trace_id AS "traceId", c.span_id AS "spanId", c.created_at AS "createdAt",
    m.id AS "commentId", m.run_id AS "runId", m.anchor
  FROM scores c LEFT JOIN comments m ON m.id = c.comment_id`;

function originOf({ commentId, runId, anchor }: Row): Score['from'] {
  if (commentId === null) return null;
  const { arm = null } = (JSON.parse(anchor ?? 'null') ?? {}) as Partial<NonNullable<Score['from']>>;
  return { runId: runId!, commentId, arm };
}

export async function listScores(
  sql: Sql,
  { sessionId, traceId, name, limit, offset }: ScoreQuery,
): Promise<Score[]> {
  const clauses = [clause('TRUE')];
  if (sessionId !== undefined) {
    const { text, values } = fromSessions(sql, 'c.position', clause('s.session_id = ?', sessionId));
    // The first part finds the scores of a session that has not arrived, or is gone.
    const positions = `SELECT position FROM scores WHERE session_id = ? UNION ALL ${text}`;
    clauses.push(clause(`c.position IN (${positions})`, sessionId, ...values));
  }
  if (traceId !== undefined) clauses.push(clause('c.trace_id = ?', traceId));
  if (name !== undefined) clauses.push(clause(`${clauses.length > 1 ? hint(sql, '+') : ''}c.name = ?`, name));
  const rows = await sql.all<Row>(
    `${SELECT} WHERE ${clauses.map(({ text }) => text).join(' AND ')} ORDER BY c.position LIMIT ? OFFSET ?`,
    ...clauses.flatMap(({ values }) => values),
    limit,
    offset,
  );
  const people = await peopleOf(
    sql,
    rows.flatMap(({ authorId }) => authorId ?? []),
  );
  return rows.map((row) => {
    const { kind, number, label, authorId, commentId: _id, runId: _run, anchor: _anchor, ...score } = row;
    return {
      ...score,
      // The score of a trace that holds several sessions belongs to each of them.
      sessionId: sessionId ?? score.sessionId,
      value: kind === 'label' ? label! : kind === 'boolean' ? number === 1 : number!,
      label: kind === 'number' ? label : null,
      author: (authorId !== null && people.get(authorId)) || null,
      from: originOf(row),
    };
  });
}

export async function scoreNames(sql: Sql): Promise<ScoreSummary[]> {
  const groups = await sql.all<ScoreGroup>(
    `SELECT name, label, count(*) AS count, count(number) AS numbers, ${MEAN} AS mean FROM scores GROUP BY name, label`,
  );
  return summarizeByName(groups).slice(0, MAX_NAMES_LISTED);
}

/** Adds to `found` the first span that has each of the ids. */
async function findResponses(
  sql: Sql,
  responseIds: string[],
  found: Map<string, ResponseSpan>,
): Promise<void> {
  const tracesWith = async (ids: string[]) =>
    (
      await engineOf(sql).tracesWith(
        sql,
        ids.map((id) => attributeWord(`${RESPONSE_ID}=${id}`)),
      )
    ).sort((a, b) => a - b);
  // Most of the responses that scores wait for have not arrived, which one search shows.
  if (responseIds.length > 1 && (await tracesWith(responseIds)).length === 0) return;
  const wanted = new Set<unknown>(responseIds);
  for (const responseId of responseIds) {
    if (found.has(responseId)) continue;
    for (const trace of (await tracesWith([responseId])).slice(0, TRACES_PER_RESPONSE)) {
      const traceId = (await sql.value<string>('SELECT trace_id FROM traces WHERE id = ?', trace))!;
      for await (const [{ attributes, span_id }] of readSpans(
        sql,
        await spanRows(sql, [trace]),
        () => traceId,
      )) {
        const id = attributes[RESPONSE_ID] as string;
        if (wanted.has(id) && !found.has(id)) found.set(id, { responseId: id, traceId, spanId: span_id });
      }
      if (found.has(responseId)) break;
    }
  }
}

export async function responseSpans(sql: Sql, responseIds: string[]): Promise<ResponseSpan[]> {
  const found = new Map<string, ResponseSpan>();
  for (const batch of batchesOf(responseIds, RESPONSES_PER_SEARCH)) await findResponses(sql, batch, found);
  return responseIds.flatMap((id) => found.get(id) ?? []);
}
