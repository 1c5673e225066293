import type { Migration } from '../database.js';

export const datasetMigrations: Migration[] = [
  `CREATE TABLE datasets (
     id TEXT PRIMARY KEY,
     name TEXT NOT NULL UNIQUE,
     note TEXT NOT NULL,
     version INTEGER NOT NULL DEFAULT 0,
     follows_file INTEGER NOT NULL DEFAULT 0,
     created_at TEXT NOT NULL,
     updated_at TEXT NOT NULL
   );
   -- kept_at is set while dataset_cases has the version's rows.
   CREATE TABLE dataset_versions (
     dataset_id TEXT NOT NULL REFERENCES datasets (id) ON DELETE CASCADE,
     version INTEGER NOT NULL,
     digest TEXT NOT NULL,
     kept_at TEXT,
     PRIMARY KEY (dataset_id, version),
     UNIQUE (dataset_id, digest)
   );
   CREATE TABLE case_copies (key TEXT PRIMARY KEY, body TEXT NOT NULL);
   -- Version 0 holds the current cases.
   CREATE TABLE dataset_cases (
     dataset_id TEXT NOT NULL REFERENCES datasets (id) ON DELETE CASCADE,
     version INTEGER NOT NULL,
     id TEXT NOT NULL,
     position INTEGER NOT NULL,
     session_id TEXT,
     copy_key TEXT REFERENCES case_copies (key),
     revision TEXT NOT NULL,
     check_count INTEGER NOT NULL,
     body TEXT NOT NULL,
     PRIMARY KEY (dataset_id, version, id)
   );
   CREATE INDEX dataset_cases_in_order ON dataset_cases (dataset_id, version, position);
   CREATE INDEX dataset_cases_by_session ON dataset_cases (session_id);
   CREATE INDEX dataset_cases_by_copy ON dataset_cases (copy_key);`,
];
