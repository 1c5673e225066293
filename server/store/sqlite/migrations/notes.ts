import type { Migration } from '../database.js';

export const noteMigrations: Migration[] = [
  `CREATE TABLE note_updates (
     id INTEGER PRIMARY KEY,
     run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
     bytes BLOB NOT NULL
   );
   CREATE INDEX note_updates_by_run ON note_updates (run_id);`,
];
