import type { Migration } from '../database.js';

export const inboxMigrations: Migration[] = [
  `CREATE TABLE inbox_items (
     position INTEGER PRIMARY KEY,
     id TEXT NOT NULL UNIQUE,
     person_id TEXT NOT NULL REFERENCES people (id),
     from_id TEXT NOT NULL REFERENCES people (id),
     kind TEXT NOT NULL,
     run_id TEXT REFERENCES runs (id) ON DELETE CASCADE,
     comment_id TEXT REFERENCES comments (id) ON DELETE CASCADE,
     experiment_id TEXT REFERENCES experiments (id) ON DELETE CASCADE,
     count INTEGER,
     created_at TEXT NOT NULL,
     read INTEGER NOT NULL DEFAULT 0,
     UNIQUE (comment_id, person_id),
     UNIQUE (experiment_id, person_id)
   );
   CREATE INDEX inbox_by_person ON inbox_items (person_id);
   CREATE INDEX inbox_by_run ON inbox_items (run_id);
   -- A deleted comment that has replies stays as a placeholder, so the foreign key does not cover it.
   CREATE TRIGGER inbox_forgets_deleted_comment AFTER UPDATE OF deleted ON comments WHEN new.deleted
   BEGIN
     DELETE FROM inbox_items WHERE comment_id = new.id;
   END;`,
  // The comment store removes these items itself.
  'DROP TRIGGER inbox_forgets_deleted_comment;',
];
