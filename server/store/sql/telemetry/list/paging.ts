import type { Page } from '../../../../../src/lib/protocol/common.js';
import type { Sql } from '../../sql.js';
import { clause, type Clause } from './clause.js';
import { narrowed, sessionsFor, type Condition } from './filter.js';

const FIRST_WINDOW = 100;

/** Sessions without the key come last. Equal ones are in the order of their ids, in the same direction. */
export interface Order {
  key: string;
  direction: 'ASC' | 'DESC';
  /** Whether the key is a column that can be null. */
  isOptional?: boolean;
  /** Joins `sessions s` with the table that has the key. */
  join?: Clause;
}

export interface Sorted {
  id: number;
  key: number | null;
}

async function readWindow(
  sql: Sql,
  condition: Condition,
  order: Order,
  { limit, offset }: Page,
): Promise<Sorted[]> {
  const { key, direction, join = clause('') } = order;
  const read = ({ text, values }: Condition, by: string, page: Page) =>
    sql.all<Sorted>(
      `SELECT s.id, ${key} AS key FROM ${sessionsFor(sql, condition)} ${join.text} WHERE ${text}
       ORDER BY ${by} s.id ${direction} LIMIT ? OFFSET ?`,
      ...join.values,
      ...values,
      page.limit,
      page.offset,
    );
  if (order.join) return read(condition, `${key} ${direction} NULLS LAST,`, { limit, offset });

  // An index has its nulls at one end, which depends on the database. So they are read separately.
  const known = order.isOptional ? narrowed(condition, `${key} IS NOT NULL`) : condition;
  const rows = await read(known, `${key} ${direction},`, { limit, offset });
  if (!order.isOptional || rows.length === limit) return rows;
  const count = `SELECT count(*) FROM ${sessionsFor(sql, known)} WHERE ${known.text}`;
  const skipped =
    rows.length > 0 || offset === 0 ? offset : (await sql.value<number>(count, ...known.values))!;
  const rest = { limit: limit - rows.length, offset: offset - skipped };
  return rows.concat(await read(narrowed(condition, `${key} IS NULL`), `${key} ${direction},`, rest));
}

/** Those of the rows that pass the condition's extra test. */
export async function passing<Row extends { id: number }>({ test }: Condition, rows: Row[]): Promise<Row[]> {
  if (!test) return rows;
  const passed = new Set(await test(rows.map(({ id }) => id)));
  return rows.filter(({ id }) => passed.has(id));
}

/** A page of the sessions that meet a condition. */
export async function pageOfSessions(
  sql: Sql,
  condition: Condition,
  order: Order,
  page: Page,
): Promise<Sorted[]> {
  if (!condition.test) return readWindow(sql, condition, order, page);
  const wanted = page.offset + page.limit;
  let found: Sorted[] = [];
  for (let offset = 0, limit = Math.max(FIRST_WINDOW, wanted); ;) {
    const rows = await readWindow(sql, condition, order, { limit, offset });
    found = found.concat(await passing(condition, rows));
    if (found.length >= wanted || rows.length < limit) return found.slice(page.offset, wanted);
    offset += limit;
    // Read a little more than should fill the page, at the rate so far.
    const needed = ((wanted - found.length) * offset) / (found.length || 1);
    limit = Math.ceil(Math.max(offset / 2, Math.min(8 * offset, 1.3 * needed)));
  }
}
