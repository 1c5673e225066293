import { Sqlite } from '../../sqlite/database.js';
import { sqliteConnection } from '../../sqlite/driver.js';
import { loadVectorExtension } from '../../sqlite/telemetry/vectors.js';
import type { Sql, SqlConnection } from '../sql.js';

/** The files of a SQLite store, where `reviewPath` has the scores, or a PostgreSQL database. */
export type ReadSource = { path: string; reviewPath?: string } | { url: string };

export type Snapshots = Pick<SqlConnection, 'snapshot' | 'close'>;

/** A reader holds no locks, so it may wait for longer between two statements than a writer. */
const IDLE_SNAPSHOT_MS = 120_000;

export async function connectForReading(source: ReadSource): Promise<SqlConnection> {
  if ('url' in source) {
    const { postgresConnection } = await import('../../postgres/driver.js');
    return postgresConnection(source.url, { idleTransactionMs: IDLE_SNAPSHOT_MS });
  }
  const db = new Sqlite(source.path, { readonly: true });
  if (source.reviewPath) db.prepare('ATTACH ? AS review').run(source.reviewPath);
  loadVectorExtension(db);
  return sqliteConnection(db);
}

/** Snapshots that do not wait for one another. PostgreSQL's pool gives those, and SQLite needs a connection for each. */
export async function concurrentSnapshots(source: ReadSource): Promise<Snapshots> {
  if ('url' in source) return connectForReading(source);
  return {
    async snapshot<Result>(work: (tx: Sql) => Promise<Result>) {
      const sql = await connectForReading(source);
      try {
        return await sql.snapshot(work);
      } finally {
        await sql.close();
      }
    },
    close: async () => {},
  };
}
