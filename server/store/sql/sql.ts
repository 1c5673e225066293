/** A list stands for `IN ?`. There are no booleans: both databases store and return 0 and 1. */
export type SqlValue = string | number | Uint8Array | null | readonly string[] | readonly number[];

export type Dialect = 'sqlite' | 'postgres';

/**
 * A database that takes the SQL which SQLite and PostgreSQL share, with `?` for each value. A question mark is never
 * anything else, so pass text that holds one as a value. Quote an alias that has capitals.
 */
export interface Sql {
  readonly dialect: Dialect;

  all<Row>(query: string, ...values: SqlValue[]): Promise<Row[]>;
  get<Row>(query: string, ...values: SqlValue[]): Promise<Row | undefined>;
  /** The first column of every row. */
  column<Value>(query: string, ...values: SqlValue[]): Promise<Value[]>;
  /** The first column of the first row. */
  value<Value>(query: string, ...values: SqlValue[]): Promise<Value | undefined>;
  /** Returns the number of rows that changed. */
  run(query: string, ...values: SqlValue[]): Promise<number>;
  /** Inserts many rows at once. `into` is `table (column, …)`, and `onConflict` is what follows `ON CONFLICT`. */
  insert(into: string, rows: readonly (readonly SqlValue[])[], onConflict?: string): Promise<void>;

  /**
   * Commits all that `work` does through `tx`, or nothing. Inside another transaction it joins that one. `work` runs
   * again after a deadlock, so it must change nothing else, and it must not use the connection that `tx` came from.
   */
  transaction<Result>(work: (tx: Sql) => Promise<Result>): Promise<Result>;
  /** Runs reads that all see the same committed state. */
  snapshot<Result>(work: (tx: Sql) => Promise<Result>): Promise<Result>;
  /** In a transaction: waits until no other holds any of these names. SQLite has one writer, so it never waits. */
  lock(names: readonly string[]): Promise<void>;
}

export interface SqlConnection extends Sql {
  close(): Promise<void>;
}

/** Call it after deleting, outside a transaction. It erases the old copies of rows that a database's log may hold. */
export type Scrub = () => Promise<void>;
