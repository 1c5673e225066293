// SQL that joins scores with sessions. It runs in the telemetry read worker, which attaches `review.db`.
import { matchesIn, termsOf } from '../../../../src/lib/domain/search-text.js';
import { decimalIn, parseScoreCondition } from '../../../../src/lib/domain/score-filter.js';
import { FREE_LABEL, MAX_SCORE_FILTERS } from '../../../../src/lib/protocol/score-rules.js';
import type { SessionFilter } from '../../../../src/lib/protocol/telemetry.js';
import { AppError } from '../../../util/errors.js';
import type { Connection } from '../telemetry/connection.js';

const attached = new WeakSet<Connection>();

export function attachScores(sql: Connection, reviewPath: string): void {
  sql.run('ATTACH ? AS review', reviewPath);
  attached.add(sql);
}

/** False for a telemetry store that was opened alone. */
export const hasScores = (sql: Connection): boolean => attached.has(sql);

/**
 * A score `c` belongs to the session that it names. If that does not exist, it belongs to the sessions `s` of its
 * trace `t`, or to the one that has its span.
 */
const BELONGS_BY_TRACE = `
  NOT EXISTS (SELECT 1 FROM sessions named WHERE named.session_id = c.session_id)
  AND s.session_id = coalesce((SELECT session_id FROM spans WHERE trace = t.id AND span_id = c.span_id), s.session_id)`;

/** Joins `scores c` with `sessions s`, starting from the scores. `where` is used twice, so bind its values twice. */
export const fromScores = (columns: string, where: string): string => `
  SELECT ${columns} FROM scores c CROSS JOIN sessions s ON s.session_id = c.session_id WHERE ${where}
  UNION ALL
  SELECT ${columns} FROM scores c CROSS JOIN traces t ON t.trace_id = c.trace_id
    CROSS JOIN fragments f ON f.trace = t.id CROSS JOIN sessions s ON s.id = f.session
  WHERE ${where} AND ${BELONGS_BY_TRACE}`;

/** The same join, starting from the sessions. */
export const fromSessions = (columns: string, where: string): string => `
  SELECT ${columns} FROM sessions s CROSS JOIN scores c INDEXED BY scores_by_session ON c.session_id = s.session_id
  WHERE ${where}
  UNION ALL
  SELECT ${columns} FROM sessions s CROSS JOIN fragments f ON f.session = s.id CROSS JOIN traces t ON t.id = f.trace
    CROSS JOIN scores c INDEXED BY scores_by_trace ON c.trace_id = t.trace_id
  WHERE ${where} AND ${BELONGS_BY_TRACE}`;

/** The `session_id` of the session that the score `c` belongs to, or null. */
export const SESSION_OF_SCORE = `coalesce(
  (SELECT s.session_id FROM traces t CROSS JOIN fragments f ON f.trace = t.id CROSS JOIN sessions s ON s.id = f.session
   WHERE t.trace_id = c.trace_id AND ${BELONGS_BY_TRACE}),
  c.session_id)`;

interface Selection {
  select: string;
  values: unknown[];
}

function selectionFor(expression: string): Selection {
  const condition = parseScoreCondition(expression);
  if (!condition) {
    const expected = 'a name, then = and a value, or one of <, <=, > and >= and a number';
    throw new AppError(
      'invalid',
      `Write the score filter as ${expected}, as in reward<1, not "${expression}".`,
    );
  }
  const { name, operator, value } = condition;
  const [test, ...tested] =
    operator === '='
      ? ['(c.label = ? OR c.number = ?)', value, decimalIn(value)]
      : [`c.number ${operator} ?`, decimalIn(value)];
  return { select: fromScores('s.id', `c.name = ? AND ${test}`), values: [name, ...tested, name, ...tested] };
}

/** For each expression, a query for the ids of the sessions that have a score which meets it. */
export function scoreSelections(sql: Connection, expressions: string[] = []): Selection[] {
  if (expressions.length > MAX_SCORE_FILTERS) {
    throw new AppError('invalid', `Give at most ${MAX_SCORE_FILTERS} score filters.`);
  }
  const selections = expressions.map(selectionFor);
  return hasScores(sql) ? selections : selections.map(() => ({ select: 'SELECT NULL', values: [] }));
}

/** The sessions with a free label that has all the words of a search. */
export function sessionsLabelled(sql: Connection, search: string): number[] {
  const wanted = termsOf(search);
  if (!hasScores(sql) || wanted.length === 0) return [];
  const labels = sql
    .column<string>('SELECT DISTINCT label FROM scores WHERE name = ? AND label IS NOT NULL', FREE_LABEL)
    .filter((label) => wanted.every((term) => matchesIn(label, [term]).length > 0));
  const values = [FREE_LABEL, JSON.stringify(labels)];
  const where = 'c.name = ? AND c.label IN (SELECT value FROM json_each(?))';
  return labels.length === 0 ? [] : sql.column(fromScores('s.id', where), ...values, ...values);
}

/** Changes whenever scores may have changed which sessions meet the filter. */
export function scoreStateFor(sql: Connection, { score, q }: SessionFilter): unknown {
  if (!hasScores(sql)) return null;
  return score?.length ? sql.value('SELECT version FROM score_version') : q && sessionsLabelled(sql, q);
}

/** An expression for the mean of the session `s`'s scores of one name, to order by. */
export function meanScoreOf(sql: Connection, name: string): string {
  if (!hasScores(sql)) return 'NULL';
  // An ORDER BY clause is passed around as text alone. In hex, the name cannot be read as SQL.
  const where = `s.id = owner.id AND c.name = CAST(x'${Buffer.from(name).toString('hex')}' AS TEXT)`;
  return `(SELECT (SELECT avg(number) FROM (${fromSessions('c.number', where)})) FROM (SELECT s.id AS id) owner)`;
}
