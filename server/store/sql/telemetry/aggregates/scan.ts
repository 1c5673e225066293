import { hint } from '../../hint.js';
import type { Sql } from '../../sql.js';
import { inPeriod, narrowed, sessionsFor, type Condition } from '../list/filter.js';
import { passing } from '../list/paging.js';
import type { SummedRow } from './aggregators.js';

const ROWS_PER_READ = 4000;

/** From `from` up to, but without, `to`. */
export interface Period {
  from: number;
  to: number;
}

/** The sessions that start in a period and meet a condition, in order of time and some thousands at a time. */
export async function* scanSessions(
  sql: Sql,
  condition: Condition,
  { from, to }: Period,
  columns: (keyof SummedRow)[],
): AsyncGenerator<SummedRow[]> {
  const table = condition.selective
    ? sessionsFor(sql, condition)
    : `sessions s ${hint(sql, 'INDEXED BY sessions_by_start')}`;
  const select = `SELECT ${['id', 'start_ms', ...columns].map((column) => `s.${column}`).join(', ')} FROM ${table}`;
  for (let after = { start_ms: from, id: 0 }; ;) {
    const rest = narrowed(
      inPeriod(condition, { from: after.start_ms, to }),
      '(s.start_ms > ? OR s.id > ?)',
      after.start_ms,
      after.id,
    );
    const query = `${select} WHERE ${rest.text} ORDER BY s.start_ms, s.id LIMIT ${ROWS_PER_READ}`;
    const rows = await sql.all<SummedRow>(query, ...rest.values);
    const passed = await passing(condition, rows);
    if (passed.length > 0) yield passed;
    if (rows.length < ROWS_PER_READ) return;
    after = rows.at(-1)!;
  }
}
