import type { Migration } from '../database.js';

export const runMigrations: Migration[] = [
  `CREATE TABLE configs (
     position INTEGER PRIMARY KEY AUTOINCREMENT,
     id TEXT NOT NULL UNIQUE,
     body TEXT NOT NULL
   );
   CREATE TABLE runs (
     position INTEGER PRIMARY KEY AUTOINCREMENT,
     id TEXT NOT NULL UNIQUE,
     source_session_id TEXT NOT NULL,
     experiment_id TEXT,
     parent_run_id TEXT,
     unsettled INTEGER NOT NULL,
     summary TEXT NOT NULL,
     head TEXT NOT NULL
   );
   CREATE INDEX runs_by_source ON runs (source_session_id);
   CREATE INDEX runs_by_experiment ON runs (experiment_id) WHERE experiment_id IS NOT NULL;
   CREATE INDEX runs_by_parent ON runs (parent_run_id) WHERE parent_run_id IS NOT NULL;
   CREATE TABLE run_inputs (
     run_id TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
     body TEXT NOT NULL
   );
   CREATE TABLE run_sessions (
     session_id TEXT NOT NULL,
     run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
     PRIMARY KEY (run_id, session_id)
   );
   CREATE INDEX run_sessions_by_session ON run_sessions (session_id);
   CREATE TABLE run_lines (
     run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
     turn INTEGER NOT NULL,
     body TEXT NOT NULL,
     PRIMARY KEY (run_id, turn)
   );
   CREATE TABLE attempts (
     position INTEGER PRIMARY KEY,
     run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
     arm TEXT NOT NULL,
     turn INTEGER NOT NULL,
     attempt INTEGER NOT NULL,
     body TEXT NOT NULL,
     UNIQUE (run_id, arm, turn, attempt)
   );
   CREATE TABLE provider_requests (
     position INTEGER PRIMARY KEY,
     run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
     arm TEXT NOT NULL,
     turn INTEGER NOT NULL,
     attempt INTEGER NOT NULL,
     body TEXT NOT NULL
   );
   CREATE INDEX provider_requests_by_attempt ON provider_requests (run_id, arm, turn, attempt);`,
  // Requests are stored in chunks. `upgradeReviewDatabase` moves the old rows, which can take long, and drops their table.
  `DROP INDEX provider_requests_by_attempt;
   ALTER TABLE provider_requests RENAME TO whole_requests;
   CREATE TABLE provider_requests (
     position INTEGER PRIMARY KEY,
     run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
     arm TEXT NOT NULL,
     turn INTEGER NOT NULL,
     attempt INTEGER NOT NULL,
     root TEXT NOT NULL,
     depth INTEGER NOT NULL
   );
   CREATE INDEX provider_requests_by_attempt ON provider_requests (run_id, arm, turn, attempt);
   CREATE TABLE request_chunks (
     run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
     hash TEXT NOT NULL,
     bytes BLOB NOT NULL,
     PRIMARY KEY (run_id, hash)
   );`,
];
