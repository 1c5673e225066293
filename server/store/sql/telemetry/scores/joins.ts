import { decimalIn, parseScoreCondition } from '../../../../../src/lib/domain/score-filter.js';
import { matchesIn, termsOf } from '../../../../../src/lib/domain/search-text.js';
import { FREE_LABEL, MAX_SCORE_FILTERS } from '../../../../../src/lib/protocol/score-rules.js';
import type { ScoreSummary } from '../../../../../src/lib/protocol/scores.js';
import {
  MAX_NAMES_IN_ROW,
  ScoreSum,
  summarizeByName,
  type EqualScores,
} from '../../../../telemetry/aggregates/scores.js';
import { AppError } from '../../../../util/errors.js';
import { groupBy } from '../../../../util/group-by.js';
import { hint } from '../../hint.js';
import type { Sql } from '../../sql.js';
import { clause, exists, isRare, startFrom, type Clause, type Restriction } from '../list/clause.js';

// SQLite joins the tables of a CROSS JOIN in the order given.

/**
 * A score `c` belongs to the session that it names. If that does not exist, it belongs to the sessions `s` of its
 * trace `t`, or to the one that has its span.
 */
const BY_TRACE = `t.trace_id = c.trace_id AND f.trace = t.id AND s.id = f.session
  AND NOT ${exists('SELECT 1 FROM sessions named WHERE named.session_id = c.session_id')}
  AND s.session_id = coalesce((SELECT session_id FROM spans WHERE trace = t.id AND span_id = c.span_id), s.session_id)`;
const BY_NAME = 'c.session_id = s.session_id';

/** Joins `scores c` with `sessions s`, starting from the scores. */
const fromScores = (columns: string, { text, values }: Clause): Clause => ({
  text: `SELECT ${columns} FROM scores c CROSS JOIN sessions s WHERE ${BY_NAME} AND ${text}
    UNION ALL
    SELECT ${columns} FROM scores c CROSS JOIN traces t CROSS JOIN fragments f CROSS JOIN sessions s
    WHERE ${BY_TRACE} AND ${text}`,
  values: [...values, ...values],
});

/** The two ways from a session `s` to its scores `c`, each as the tables and the start of a WHERE clause. */
const waysToScores = (sql: Sql): string[] => [
  `scores c ${hint(sql, 'INDEXED BY scores_by_session')} WHERE ${BY_NAME}`,
  `fragments f CROSS JOIN traces t CROSS JOIN scores c ${hint(sql, 'INDEXED BY scores_by_trace')} WHERE ${BY_TRACE}`,
];

/** The same join, starting from the sessions. */
export const fromSessions = (sql: Sql, columns: string, { text, values }: Clause): Clause => ({
  text: waysToScores(sql)
    .map((way) => `SELECT ${columns} FROM sessions s CROSS JOIN ${way} AND ${text}`)
    .join(' UNION ALL '),
  values: [...values, ...values],
});

/** The `session_id` of the session that the score `c` belongs to, or null. */
export const SESSION_OF_SCORE = `coalesce(
  (SELECT min(s.session_id) FROM traces t CROSS JOIN fragments f CROSS JOIN sessions s WHERE ${BY_TRACE}),
  c.session_id)`;

function testOf(expression: string): Clause {
  const condition = parseScoreCondition(expression);
  if (!condition) {
    const expected = 'a name, then = and a value, or one of <, <=, > and >= and a number';
    throw new AppError(
      'invalid',
      `Write the score filter as ${expected}, as in reward<1, not "${expression}".`,
    );
  }
  const { name, operator, value } = condition;
  const number = decimalIn(value);
  if (operator !== '=') return clause(`c.name = ? AND c.number ${operator} ?`, name, number);
  if (number === null) return clause('c.name = ? AND c.label = ?', name, value);
  return clause('c.name = ? AND (c.label = ? OR c.number = ?)', name, value, number);
}

async function restrictionOf(sql: Sql, test: Clause): Promise<Restriction> {
  if (await isRare(sql, clause(`SELECT 1 FROM scores c WHERE ${test.text}`, ...test.values))) {
    return startFrom(fromScores('s.id', test));
  }
  const ways = waysToScores(sql).map((way) => exists(`SELECT 1 FROM ${way} AND ${test.text}`));
  return { text: `(${ways.join(' OR ')})`, values: [...test.values, ...test.values], selective: false };
}

/** For each expression, a clause for the sessions that have a score which meets it. */
export async function scoreRestrictions(
  sql: Sql,
  expressions: string[],
  hasScores: boolean,
): Promise<Restriction[]> {
  if (expressions.length > MAX_SCORE_FILTERS) {
    throw new AppError('invalid', `Give at most ${MAX_SCORE_FILTERS} score filters.`);
  }
  const restrictions: Restriction[] = [];
  for (const test of expressions.map(testOf)) {
    restrictions.push(hasScores ? await restrictionOf(sql, test) : { ...clause('FALSE'), selective: true });
  }
  return restrictions;
}

/** The sessions with a free label that has all the words of a search. */
export async function sessionsLabelled(sql: Sql, search: string): Promise<number[]> {
  const wanted = termsOf(search);
  if (wanted.length === 0) return [];
  const query = 'SELECT DISTINCT label FROM scores WHERE name = ? AND label IS NOT NULL';
  const labels = (await sql.column<string>(query, FREE_LABEL)).filter((label) =>
    wanted.every((term) => matchesIn(label, [term]).length > 0),
  );
  if (labels.length === 0) return [];
  const { text, values } = fromScores('s.id', clause('c.name = ? AND c.label IN ?', FREE_LABEL, labels));
  return sql.column(`${text} ORDER BY 1`, ...values);
}

/** Rises with every change to the scores. */
export const scoreVersion = async (sql: Sql): Promise<number> =>
  (await sql.value<number | null>('SELECT sum(version) FROM score_version')) ?? 0;

/** On PostgreSQL, a sum of doubles can overflow, and depends on the order of the rows. */
export const MEAN = 'avg(CAST(number AS NUMERIC))';

/** The key and the join for sorting sessions by the mean of their scores of one name. */
export function orderByScore(name: string): { key: string; join: Clause } {
  const { text, values } = fromScores('s.id AS session, c.number', clause('c.name = ?', name));
  // Rounding makes equal means tie, however they were added up.
  const means = `SELECT session, round(${MEAN}, 12) AS mean FROM (${text}) scored GROUP BY session`;
  return { key: 'means.mean', join: clause(`LEFT JOIN (${means}) means ON means.session = s.id`, ...values) };
}

/** The scores of these sessions, in an order that is the same on both databases. */
export function scoresOf(
  sql: Sql,
  sessions: number[],
  start: 'sessions' | 'scores',
): Promise<(EqualScores & { session: number })[]> {
  const columns = 's.id AS session, c.name, c.label, c.number';
  const { text, values } =
    start === 'sessions'
      ? fromSessions(sql, columns, clause('s.id IN ?', sessions))
      : fromScores(columns, clause('+s.id IN ?', sessions));
  return sql.all(
    `SELECT session, name, label, number, count(*) AS count FROM (${text}) scored
     GROUP BY session, name, label, number ORDER BY session, name, label NULLS FIRST, number NULLS FIRST`,
    ...values,
  );
}

/** The `scores` of each session's row in the list. A session without any has no entry. */
export async function scoresOfRows(sql: Sql, sessions: number[]): Promise<Map<number, ScoreSummary[]>> {
  const bySession = groupBy(await scoresOf(sql, sessions, 'sessions'), ({ session }) => session);
  return new Map(
    Array.from(bySession, ([session, scores]) => {
      const sum = new ScoreSum();
      for (const equal of scores) sum.add(equal);
      return [session, summarizeByName(sum.groups).slice(0, MAX_NAMES_IN_ROW)];
    }),
  );
}
