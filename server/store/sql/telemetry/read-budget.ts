import { setImmediate } from 'node:timers/promises';
import type { Sql, SqlValue } from '../sql.js';

/** How many bytes a read may load on the thread that serves the session list. That takes about 20 ms. */
const QUICK_BYTES = 2 * 1024 * 1024;
/** What making a row costs, in bytes of text. */
const ROW_BYTES = 200;
/** Roughly how much smaller a stored body is than its JSON. */
export const COMPRESSION = 5;
/** How long a slow read runs before the others on its thread get a turn. */
const SLICE_MS = 20;

/** The code of the error that ends a read which has to be made again on the thread for slow reads. */
export const OVER_BUDGET = 'LOCKSTEP_OVER_BUDGET';

const budgets = new WeakMap<Sql, { left: number }>();

/** Counts work that the results of statements do not show, or that is known before it is done. */
export function spend(sql: Sql, bytes: number): void {
  const budget = budgets.get(sql);
  if (budget && (budget.left -= bytes) < 0)
    throw Object.assign(new Error('The read is too large for the quick lane'), { code: OVER_BUDGET });
}

function bytesOf(result: unknown): number {
  if (typeof result === 'string') return result.length;
  if (result instanceof Uint8Array) return result.length * COMPRESSION;
  if (typeof result !== 'object' || result === null) return 8;
  return Object.values(result).reduce((sum: number, value) => sum + bytesOf(value), ROW_BYTES);
}

function afterEachRead(sql: Sql, after: (result: unknown) => unknown): Sql {
  const watch =
    (method: 'all' | 'get' | 'column' | 'value') =>
    async (query: string, ...values: SqlValue[]) => {
      const result: unknown = await sql[method](query, ...values);
      await after(result);
      return result as never;
    };
  return { ...sql, all: watch('all'), get: watch('get'), column: watch('column'), value: watch('value') };
}

/** The same snapshot, whose statements fail with `OVER_BUDGET` once they have loaded too much. */
export function withBudget(snapshot: Sql): Sql {
  const sql: Sql = afterEachRead(snapshot, (result) => spend(sql, bytesOf(result)));
  budgets.set(sql, { left: QUICK_BYTES });
  return sql;
}

/** The same snapshot, which now and then lets the thread's other reads run. */
export function takingTurns(snapshot: Sql): Sql {
  let since = performance.now();
  return afterEachRead(snapshot, async () => {
    if (performance.now() - since < SLICE_MS) return;
    await setImmediate();
    since = performance.now();
  });
}
