import type { Migration } from '../database.js';

export const experimentMigrations: Migration[] = [
  `CREATE TABLE experiments (
     position INTEGER PRIMARY KEY AUTOINCREMENT,
     id TEXT NOT NULL UNIQUE,
     status TEXT NOT NULL,
     body TEXT NOT NULL
   );
   CREATE TABLE trials (
     experiment_id TEXT NOT NULL REFERENCES experiments (id) ON DELETE CASCADE,
     position INTEGER NOT NULL,
     body TEXT NOT NULL,
     PRIMARY KEY (experiment_id, position)
   );`,
  // A link can now open an experiment. SQLite cannot drop a NOT NULL, so both tables are copied. The copies are made
  // first, because dropping `links` deletes the grants that refer to it.
  `CREATE TABLE new_links (
     id TEXT PRIMARY KEY,
     run_id TEXT REFERENCES runs (id) ON DELETE CASCADE,
     experiment_id TEXT REFERENCES experiments (id) ON DELETE CASCADE,
     role TEXT NOT NULL,
     token_hash TEXT NOT NULL UNIQUE,
     created_by TEXT REFERENCES people (id),
     created_at TEXT NOT NULL,
     expires_at TEXT,
     revoked_at TEXT,
     CHECK ((run_id IS NULL) <> (experiment_id IS NULL))
   );
   INSERT INTO new_links (id, run_id, role, token_hash, created_at, expires_at, revoked_at)
     SELECT id, run_id, role, token_hash, created_at, expires_at, revoked_at FROM links ORDER BY rowid;
   CREATE TABLE new_grants (
     link_id TEXT NOT NULL REFERENCES new_links (id) ON DELETE CASCADE,
     person_id TEXT NOT NULL REFERENCES people (id),
     joined_at TEXT NOT NULL,
     PRIMARY KEY (link_id, person_id)
   );
   INSERT INTO new_grants SELECT link_id, person_id, joined_at FROM grants ORDER BY rowid;
   DROP TABLE grants;
   DROP TABLE links;
   ALTER TABLE new_links RENAME TO links;
   ALTER TABLE new_grants RENAME TO grants;
   CREATE INDEX links_by_run ON links (run_id);
   CREATE INDEX links_by_experiment ON links (experiment_id);
   CREATE INDEX links_by_expiry ON links (expires_at);
   CREATE INDEX grants_by_person ON grants (person_id);

   CREATE TABLE experiment_reviews (
     experiment_id TEXT PRIMARY KEY REFERENCES experiments (id) ON DELETE CASCADE,
     votes_per_turn INTEGER,
     revealed_by TEXT REFERENCES people (id),
     revealed_at TEXT
   );
   CREATE TABLE assignments (
     experiment_id TEXT NOT NULL REFERENCES experiments (id) ON DELETE CASCADE,
     run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
     turn INTEGER NOT NULL,
     person_id TEXT NOT NULL REFERENCES people (id),
     PRIMARY KEY (experiment_id, run_id, turn, person_id)
   );
   CREATE INDEX assignments_by_run ON assignments (run_id);
   CREATE TABLE judge_preferences (
     experiment_id TEXT NOT NULL REFERENCES experiments (id) ON DELETE CASCADE,
     run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
     fingerprint TEXT NOT NULL,
     score REAL NOT NULL,
     PRIMARY KEY (experiment_id, run_id)
   );
   CREATE INDEX judge_preferences_by_run ON judge_preferences (run_id);
   CREATE TABLE experiment_note_updates (
     id INTEGER PRIMARY KEY,
     experiment_id TEXT NOT NULL REFERENCES experiments (id) ON DELETE CASCADE,
     bytes BLOB NOT NULL
   );
   CREATE INDEX experiment_note_updates_by_experiment ON experiment_note_updates (experiment_id);`,
  `ALTER TABLE experiments ADD COLUMN dataset_id TEXT;
   ALTER TABLE experiments ADD COLUMN dataset_version INTEGER;
   CREATE INDEX experiments_by_dataset ON experiments (dataset_id, dataset_version);`,
  // The judge has a preference for each variant of a run.
  `CREATE TABLE new_judge_preferences (
     experiment_id TEXT NOT NULL REFERENCES experiments (id) ON DELETE CASCADE,
     run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
     arm TEXT NOT NULL,
     fingerprint TEXT NOT NULL,
     score REAL NOT NULL,
     PRIMARY KEY (experiment_id, run_id, arm)
   );
   INSERT INTO new_judge_preferences SELECT experiment_id, run_id, 'variant', fingerprint, score FROM judge_preferences;
   DROP TABLE judge_preferences;
   ALTER TABLE new_judge_preferences RENAME TO judge_preferences;
   CREATE INDEX judge_preferences_by_run ON judge_preferences (run_id);`,
  // What queries need of a trial is in columns, so that none reads JSON.
  `ALTER TABLE trials ADD COLUMN session_id TEXT;
   ALTER TABLE trials ADD COLUMN case_id TEXT;
   ALTER TABLE trials ADD COLUMN in_progress INTEGER NOT NULL DEFAULT 0;
   UPDATE trials SET session_id = body ->> 'sessionId', case_id = body ->> '$.case.id',
     in_progress = body ->> 'status' IN ('running', 'waiting') OR coalesce(body ->> 'scoring', 0);
   CREATE INDEX trials_by_session ON trials (session_id, experiment_id);
   CREATE INDEX trials_by_case ON trials (experiment_id, case_id) WHERE case_id IS NOT NULL;
   CREATE INDEX trials_in_progress ON trials (experiment_id) WHERE in_progress = 1;`,
];
