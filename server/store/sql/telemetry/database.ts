import type { Sql, SqlConnection } from '../sql.js';
import type { TextRows } from './texts.js';
import type { LockKind } from './transaction.js';

/** The telemetry database as its writer sees it: a connection, and all that differs between SQLite and PostgreSQL. */
export interface TelemetryDatabase {
  sql: SqlConnection;
  texts: TextRows;
  /** `arrivals` is not a table: its ids number the records as they arrive. */
  newIds(tx: Sql, table: string, count: number): Promise<number[]>;
  lock(tx: Sql, kind: LockKind, names: string[]): Promise<void>;
  /** Returns whether this node may do background work in this transaction. No other node then may for a while. */
  claimMaintenance(tx: Sql): Promise<boolean>;
  /** How often an idle writer looks for background work. */
  idleMs: number;
  /** Removes every record, and all that was derived. */
  clear(): Promise<void>;
  /** Null if the database reuses the space of deleted rows by itself. */
  file: FileUpkeep | null;
  close(): Promise<void>;
}

/** Erases deleted text from a database file, and gives its space back. A step returns whether it had any work. */
export interface FileUpkeep {
  /** Call in the transaction that deletes. Retention deletes all the time, so its erasing waits. */
  scheduleErase(tx: Sql, cause: 'request' | 'retention'): Promise<void>;
  eraseStep(): Promise<boolean>;
  /** Frees the space of what retention has just removed from the search indexes. */
  mergeStep(): Promise<boolean>;
  /** Empties the write-ahead log, which also holds old copies of deleted text. Returns false if a reader blocks it. */
  checkpoint(): Promise<boolean>;
}
