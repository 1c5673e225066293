import type { LeaseStore } from '../lease-store.js';
import { sqlLeaseStore } from '../sql/leases.js';
import type { Sql } from '../sql/sql.js';

/**
 * One process has the data folder, so its leases are kept in memory: they cost no disk write, work on a full disk, and
 * are gone after a crash. For the same reason the clock stands still.
 */
export async function openSqliteLeases(sql: Sql): Promise<LeaseStore> {
  await sql.run("ATTACH ':memory:' AS volatile");
  await sql.run(
    `CREATE TABLE volatile.leases (
       name TEXT PRIMARY KEY,
       node TEXT NOT NULL,
       number INTEGER NOT NULL,
       commits INTEGER NOT NULL,
       expires_at INTEGER NOT NULL
     )`,
  );
  return { ...sqlLeaseStore(sql, '1'), isShared: false };
}
