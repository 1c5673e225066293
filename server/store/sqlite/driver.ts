import type BetterSqlite3 from 'better-sqlite3';
import { LRUCache } from 'lru-cache';
import type { Sql, SqlConnection, SqlValue } from '../sql/sql.js';
import type { Database } from './database.js';

/** Filters combine into any number of statements, so the cache needs a limit. */
const MAX_STATEMENTS = 500;

const bind = (values: readonly SqlValue[]) =>
  values.map((value) => (Array.isArray(value) ? JSON.stringify(value) : value));

type Schedule = <Result>(work: () => Result | Promise<Result>) => Promise<Result>;

/** A statement runs at once, unless a transaction is open. Then it waits its turn, so calls keep their order. */
export function sqliteConnection(db: Database): SqlConnection {
  const statements = new LRUCache<string, BetterSqlite3.Statement>({
    max: MAX_STATEMENTS,
    memoMethod: (query) => db.prepare(query.replace(/\bIN \?/g, 'IN (SELECT value FROM json_each(?))')),
  });
  const select = (query: string, pluck: boolean) => statements.memo(query).pluck(pluck);

  let queued = 0;
  let last: Promise<unknown> = Promise.resolve();
  const atOnce: Schedule = async (work) => work();
  const inTurn: Schedule = (work) => {
    const result = (queued++ === 0 ? atOnce(work) : last.then(work)).finally(() => queued--);
    last = result.catch(() => {});
    return result;
  };

  async function between<Result>(begin: string, work: (tx: Sql) => Promise<Result>): Promise<Result> {
    statements.memo(begin).run();
    try {
      const result = await work(inTransaction);
      statements.memo('COMMIT').run();
      return result;
    } catch (error) {
      // After some errors, such as a full disk, SQLite has rolled back already.
      if (db.inTransaction) db.exec('ROLLBACK');
      throw error;
    }
  }

  function insert(...[into, rows, onConflict]: Parameters<Sql['insert']>): void {
    const [first] = rows;
    if (!first) return;
    const marks = first.map(() => '?').join(', ');
    const statement = statements.memo(
      `INSERT INTO ${into} VALUES (${marks})${onConflict ? ` ON CONFLICT ${onConflict}` : ''}`,
    );
    const insertAll = () => rows.forEach((row) => statement.run(row));
    if (db.inTransaction) insertAll();
    else db.transaction(insertAll)();
  }

  const queries = (schedule: Schedule): Omit<Sql, 'transaction' | 'snapshot'> => ({
    dialect: 'sqlite',
    all: (query, ...values) => schedule(() => select(query, false).all(bind(values)) as never),
    get: (query, ...values) => schedule(() => select(query, false).get(bind(values)) as never),
    column: (query, ...values) => schedule(() => select(query, true).all(bind(values)) as never),
    value: (query, ...values) => schedule(() => select(query, true).get(bind(values)) as never),
    run: (query, ...values) => schedule(() => statements.memo(query).run(bind(values)).changes),
    insert: (...args) => schedule(() => insert(...args)),
    lock: async () => {},
  });

  const inTransaction: Sql = {
    ...queries(atOnce),
    transaction: (work) => work(inTransaction),
    snapshot: (work) => work(inTransaction),
  };
  return {
    ...queries((work) => (queued === 0 ? atOnce(work) : inTurn(work))),
    transaction: (work) => inTurn(() => between('BEGIN IMMEDIATE', work)),
    snapshot: (work) => inTurn(() => between('BEGIN', work)),
    close: () => inTurn(() => void db.close()),
  };
}
