import type { Page } from '../../../../src/lib/protocol/common.js';
import type { SessionScope } from '../../telemetry-store.js';
import { scoreSelections } from '../scores/joins.js';
import type { Connection } from './connection.js';
import { findMatches } from './search-matches.js';
import { LABEL_KINDS } from './session-rows.js';

/** With fewer matches than this, sorting them is quicker than scanning all sessions in order. */
const MAX_SELECTIVE_MATCHES = 1000;

const NAMED_SESSIONS =
  'SELECT named.id FROM json_each(?) j CROSS JOIN sessions named ON named.session_id = j.value';

/** A condition on `sessions s`. */
export interface Condition {
  where: string;
  values: unknown[];
  /** Whether so few sessions match that a query should look them up by id. */
  selective: boolean;
  /** An extra filter on `s.id`, applied after `where`. It looks up a common word only for the rows that are read. */
  postFilter?: (session: number) => boolean;
}

export function toCondition(sql: Connection, filter: SessionScope): Condition {
  const clauses = ['TRUE'];
  const values: unknown[] = [];
  let selective = false;
  const add = (clause: string, ...given: unknown[]) => {
    if (given.includes(undefined)) return;
    clauses.push(clause);
    values.push(...given);
  };
  const startFrom = (select: string, ...given: unknown[]) => {
    add(`s.id IN (${select})`, ...given);
    selective = true;
  };

  const matches = findMatches(sql, filter);
  if (matches?.few) startFrom('SELECT value FROM json_each(?)', JSON.stringify(matches.few));

  if (filter.among) startFrom(NAMED_SESSIONS, JSON.stringify(filter.among));
  for (const { select, values } of scoreSelections(sql, filter.score)) startFrom(select, ...values);
  if (filter.set !== undefined) {
    startFrom('SELECT id FROM set_members JOIN sessions USING (session_id) WHERE set_id = ?', filter.set);
  }
  for (const kind of LABEL_KINDS) {
    const value = filter[kind];
    if (value === undefined) continue;
    const labelled = 'SELECT session FROM session_labels WHERE kind = ? AND value = ?';
    if (sql.value(`${labelled} LIMIT 1 OFFSET ${MAX_SELECTIVE_MATCHES}`, kind, value) === undefined)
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
  return {
    where: clauses.join(' AND '),
    values,
    selective,
    postFilter: matches?.few ? undefined : matches?.has,
  };
}

/** The ids of a page of the sessions that meet a condition. */
export function pageOfSessions(
  sql: Connection,
  { where, values, selective, postFilter }: Condition,
  order: string,
  { limit, offset }: Page,
): number[] {
  // NOT INDEXED leaves only the lookup by id.
  const query = `SELECT s.id FROM sessions s ${selective ? 'NOT INDEXED' : ''} WHERE ${where} ORDER BY ${order}`;
  if (!postFilter) return sql.column(`${query} LIMIT ? OFFSET ?`, ...values, limit, offset);
  const ids: number[] = [];
  for (const { id } of sql.each<{ id: number }>(query, ...values)) {
    if (postFilter(id) && ids.push(id) >= offset + limit) break;
  }
  return ids.slice(offset, offset + limit);
}
