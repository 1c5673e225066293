import type { Sql } from '../sql.js';
import type { TextWriter } from './texts.js';

/** Locks are taken in this order. A deadlock from any other order is retried. */
export type LockKind = 'trace' | 'thread' | 'session';

/** One transaction on the telemetry tables. It may be run again from its start. */
export interface WriteTransaction {
  sql: Sql;
  texts: TextWriter;
  /** Waits until no other node is changing any of these, and holds them until the commit. */
  lock(kind: LockKind, names: string[]): Promise<void>;
  /** Ascending ids for new rows of a table. A running process never sees an id used twice. */
  newIds(table: string, count: number): Promise<number[]>;
}
