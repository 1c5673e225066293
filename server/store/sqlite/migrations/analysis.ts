import type { Migration } from '../database.js';

export const analysisMigrations: Migration[] = [
  `CREATE TABLE session_analyses (
     position INTEGER PRIMARY KEY AUTOINCREMENT,
     session_id TEXT NOT NULL UNIQUE,
     run_id TEXT REFERENCES runs (id) ON DELETE CASCADE,
     body TEXT NOT NULL
   );
   CREATE INDEX session_analyses_by_run ON session_analyses (run_id);
   CREATE TABLE comparison_analyses (
     run_id TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
     body TEXT NOT NULL
   );
   CREATE TABLE analysis_jobs (
     position INTEGER PRIMARY KEY AUTOINCREMENT,
     id TEXT NOT NULL UNIQUE,
     created_at TEXT NOT NULL
   );
   CREATE TABLE analysis_job_items (
     position INTEGER PRIMARY KEY,
     job_id TEXT NOT NULL REFERENCES analysis_jobs (id) ON DELETE CASCADE,
     session_id TEXT NOT NULL,
     status TEXT NOT NULL,
     error TEXT,
     outcome TEXT,
     finding_count INTEGER,
     UNIQUE (job_id, session_id)
   );
   CREATE INDEX analysis_job_items_by_status ON analysis_job_items (job_id, status);`,
];
