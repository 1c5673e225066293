import type { SessionFilter } from '../../../../src/lib/protocol/telemetry.js';
import { Fault } from '../../../common/errors.js';
import { attributeWord } from './attribute-words.js';
import type { Connection } from './connection.js';
import type { IndexName } from './search-index.js';
import { LABEL_KINDS } from './session-rows.js';
import { termsOf, toMatchExpression } from './words.js';

/** A longer query is taken for a pasted passage, all of which must be in one turn. */
const MOST_SEPARATE_TERMS = 8;
/** With fewer matches than this it is quicker to sort them than to walk all sessions in order. */
const FEW = 1000;

/** A condition on `sessions s`. */
export interface Condition {
  where: string;
  values: unknown[];
  /** Whether it picks so few sessions that a query should start from them. */
  narrow: boolean;
}

function searches({ q, attr = [] }: SessionFilter): [IndexName, string][] {
  const pairs = [...new Set(attr)].map((pair): [IndexName, string] => {
    if (pair.indexOf('=') < 1) throw new Fault('invalid', `Query: attr: expected key=value, not "${pair}"`);
    return ['attribute_index', `"${attributeWord(pair)}"`];
  });
  if (!q?.trim()) return pairs;
  const terms = termsOf(q).map(toMatchExpression);
  // An empty phrase, for a query of punctuation alone, matches nothing.
  const expressions = terms.length > MOST_SEPARATE_TERMS ? [terms.join(' ')] : terms.length ? terms : ['""'];
  return [...pairs, ...expressions.map((expression): [IndexName, string] => ['text_index', expression])];
}

/** The sessions that the text and attribute searches leave, or null if the filter has none. */
function search(sql: Connection, filter: SessionFilter): number[] | null {
  let ids: number[] | null = null;
  for (const [index, expression] of searches(filter)) {
    const query = `SELECT json_group_array(rowid >> 32) FROM ${index} WHERE ${index} MATCH ?`;
    const matched = new Set(JSON.parse(sql.value<string>(query, expression) ?? '[]') as number[]);
    ids = ids === null ? [...matched] : ids.filter((id: number) => matched.has(id));
    if (ids.length === 0) break;
  }
  return ids;
}

export function toCondition(sql: Connection, filter: SessionFilter): Condition {
  const clauses = ['TRUE'];
  const values: unknown[] = [];
  let narrow = false;
  const add = (clause: string, ...given: unknown[]) => {
    if (given.includes(undefined)) return;
    clauses.push(clause);
    values.push(...given);
  };
  const startFrom = (select: string, ...given: unknown[]) => {
    add(`s.id IN (${select})`, ...given);
    narrow = true;
  };

  const found = search(sql, filter);
  if (found && found.length < FEW) startFrom('SELECT value FROM json_each(?)', JSON.stringify(found));
  // The plus stops SQLite from starting with this list.
  else if (found) add('+s.id IN (SELECT value FROM json_each(?))', JSON.stringify(found));

  if (filter.set !== undefined) {
    startFrom('SELECT id FROM set_members JOIN sessions USING (session_id) WHERE set_id = ?', filter.set);
  }
  for (const kind of LABEL_KINDS) {
    const value = filter[kind];
    if (value === undefined) continue;
    const labelled = 'SELECT session FROM session_labels WHERE kind = ? AND value = ?';
    if (sql.value(`${labelled} LIMIT 1 OFFSET ${FEW}`, kind, value) === undefined)
      startFrom(labelled, kind, value);
    else add(`EXISTS (${labelled} AND session = +s.id)`, kind, value);
  }
  // A set shows all its members, replays too.
  if (!filter.replays && filter.set === undefined) add('NOT s.replay');
  if (filter.errors !== undefined) add(filter.errors ? 's.error_count > 0' : '+s.error_count = 0');
  add('s.start_ms >= ?', filter.from);
  add('s.start_ms < ?', filter.to);
  add('s.estimated_cost >= ?', filter.minCost);
  add('s.estimated_cost <= ?', filter.maxCost);
  return { where: clauses.join(' AND '), values, narrow };
}

/** `NOT INDEXED` leaves only the lookup by id. */
export const sessionsTable = ({ narrow }: Condition): string =>
  narrow ? 'sessions s NOT INDEXED' : 'sessions s';
