import type { LeaseStore } from '../lease-store.js';
import { sqlLeaseStore } from '../sql/leases.js';
import type { Sql } from '../sql/sql.js';
import type { PostgresMigration } from './migrate.js';

const NOW = '(extract(epoch FROM clock_timestamp()) * 1000)::bigint';

export const leaseMigrations: PostgresMigration[] = [
  `CREATE TABLE leases (
     name TEXT COLLATE "C" PRIMARY KEY,
     node TEXT NOT NULL,
     number BIGINT NOT NULL,
     commits BIGINT NOT NULL,
     expires_at BIGINT NOT NULL
   )`,
];

/** Ends the transaction of a node that froze in the middle of a commit, since it has the lease's row locked. */
const END_FROZEN_COMMIT = `SELECT pg_terminate_backend(pid) FROM leases JOIN pg_stat_activity ON backend_xid = leases.xmax
  WHERE name = ? AND number = ? AND expires_at < ${NOW} AND wait_event_type = 'Client'`;

export function postgresLeases(sql: Sql): LeaseStore {
  const store = sqlLeaseStore(sql, NOW);
  return {
    ...store,
    isShared: true,
    async take(lease, ms, previous) {
      if (previous) await sql.run(END_FROZEN_COMMIT, previous.name, previous.number);
      return store.take(lease, ms, previous);
    },
  };
}
