import { LABEL_HOLDS_TABLE } from '../sql/scores/label-holds.js';
import { clusterMigrations } from './cluster-migrations.js';
import { leaseMigrations } from './leases.js';
import { FOLDER_COPY_MIGRATIONS } from './folder-copy.js';
import type { PostgresSchema } from './migrate.js';
import { REVIEW_MIGRATIONS } from './review/migrations.js';
import { POSTGRES_TELEMETRY_SCHEMA } from './telemetry/migrations.js';

/** All of Lockstep's tables in PostgreSQL. */
export const POSTGRES_SCHEMA: PostgresSchema = {
  'folder-copy': FOLDER_COPY_MIGRATIONS,
  review: REVIEW_MIGRATIONS,
  leases: leaseMigrations,
  labelHolds: [LABEL_HOLDS_TABLE],
  cluster: clusterMigrations,
  ...POSTGRES_TELEMETRY_SCHEMA,
};
