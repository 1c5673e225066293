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
];
