import { LABEL_KINDS } from '../../../../telemetry/aggregates/calls.js';
import type { SessionScope } from '../../../telemetry-store.js';
import { hint } from '../../hint.js';
import type { Sql, SqlValue } from '../../sql.js';
import { labelKey } from '../sessions.js';
import { scoreRestrictions, sessionsLabelled } from '../scores/joins.js';
import { findMatches, type SessionTest } from '../search/matches.js';
import { clause, exists, isRare, MAX_SELECTIVE_MATCHES, startFrom, type Restriction } from './clause.js';

/** A filter, as a condition on `sessions s`. */
export interface Condition extends Restriction {
  /** An extra test of the rows that meet the clause. */
  test?: SessionTest;
}

export const EVERY_SESSION: Condition = { text: 'TRUE', values: [], selective: false };

export const narrowed = (condition: Condition, text: string, ...values: SqlValue[]): Condition => ({
  ...condition,
  text: `${condition.text} AND ${text}`,
  values: [...condition.values, ...values],
});

export function inPeriod(condition: Condition, { from, to }: SessionScope): Condition {
  if (from !== undefined) condition = narrowed(condition, 's.start_ms >= ?', from);
  return to === undefined ? condition : narrowed(condition, 's.start_ms < ?', to);
}

/** The table to read for a condition. NOT INDEXED leaves only the lookup by id. */
export const sessionsFor = (sql: Sql, { selective }: Condition): string =>
  `sessions s ${selective ? hint(sql, 'NOT INDEXED') : ''}`;

async function labelRestriction(sql: Sql, kind: string, value: string): Promise<Restriction> {
  const labelled = clause(
    'SELECT session FROM session_labels WHERE kind = ? AND value = ?',
    kind,
    labelKey(sql, value),
  );
  if (await isRare(sql, labelled)) return startFrom(labelled);
  return { ...labelled, text: exists(`${labelled.text} AND session = +s.id`), selective: false };
}

async function costRestriction(sql: Sql, operator: '>=' | '<=', cost: number): Promise<Restriction> {
  const priced = clause(`SELECT id FROM sessions WHERE estimated_cost ${operator} ?`, cost);
  if (await isRare(sql, priced)) return startFrom(priced);
  return { ...clause(`s.estimated_cost ${operator} ?`, cost), selective: false };
}

/** The condition holds only within this snapshot. `hasScores` is false for a telemetry store that was opened alone. */
export async function toCondition(sql: Sql, filter: SessionScope, hasScores: boolean): Promise<Condition> {
  let condition = inPeriod({ ...EVERY_SESSION }, filter);
  const add = (text: string, ...values: SqlValue[]) => (condition = narrowed(condition, text, ...values));
  const restrict = ({ text, values, selective }: Restriction) =>
    (add(text, ...values).selective ||= selective);

  const matches = await findMatches(
    sql,
    filter,
    hasScores && filter.q ? await sessionsLabelled(sql, filter.q) : [],
  );
  if (typeof matches === 'function') condition.test = matches;
  else if (matches && matches.length > 5 * MAX_SELECTIVE_MATCHES) {
    const all = new Set(matches);
    condition.test = async (sessions) => sessions.filter((id) => all.has(id));
  } else if (matches) restrict({ ...clause('s.id IN ?', matches), selective: true });

  if (filter.among)
    restrict(startFrom(clause('SELECT id FROM sessions WHERE session_id IN ?', filter.among)));
  for (const restriction of await scoreRestrictions(sql, filter.score ?? [], hasScores))
    restrict(restriction);
  if (filter.set !== undefined) {
    restrict(
      startFrom(
        clause('SELECT id FROM set_members JOIN sessions USING (session_id) WHERE set_id = ?', filter.set),
      ),
    );
  }
  for (const kind of LABEL_KINDS) {
    const value = filter[kind];
    if (value !== undefined) restrict(await labelRestriction(sql, kind, value));
  }
  // A set shows all its members, replays too.
  if (!filter.replays && filter.set === undefined) add('s.replay = 0');
  if (filter.errors !== undefined)
    add(filter.errors ? 's.error_count > 0' : `${hint(sql, '+')}s.error_count = 0`);
  if (filter.minCost !== undefined) restrict(await costRestriction(sql, '>=', filter.minCost));
  if (filter.maxCost !== undefined) restrict(await costRestriction(sql, '<=', filter.maxCost));
  return condition;
}
