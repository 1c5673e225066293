import type { LeaseStore } from './lease-store.js';
import type { Scrub, SqlConnection } from './sql/sql.js';

/** Tells a database from a copy of it, whose unfinished work the original may have finished. */
export interface Home {
  isCopy(): Promise<boolean>;
  /** From now on, this is the original. */
  mark(): Promise<void>;
}

/** An open database, with the few things that SQLite and PostgreSQL do differently. */
export interface Backend {
  sql: SqlConnection;
  home: Home;
  leases: LeaseStore;
  scrub: Scrub;
  /** Writes a copy of `review.db`. Null if the data is not in files. */
  backUpTo: ((path: string) => Promise<void>) | null;
  close(): Promise<void>;
}
