import type { PostgresMigration } from './migrate.js';

/** What one node would keep in its memory or in small files. */
export const clusterMigrations: PostgresMigration[] = [
  `CREATE TABLE shared_values (name TEXT PRIMARY KEY, value TEXT NOT NULL, version BIGINT NOT NULL);
   CREATE TABLE rate_limits (key TEXT PRIMARY KEY, points INTEGER NOT NULL, expire BIGINT);
   CREATE INDEX rate_limits_by_expiry ON rate_limits (expire);`,
];
