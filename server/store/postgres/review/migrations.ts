import type { PostgresMigration } from '../migrate.js';
import { COMMENTS, VOTES } from './comments-and-votes.js';
import { DATASETS, SCORES } from './datasets-and-scores.js';
import { ACCESS } from './people.js';
import { ANALYSIS, EXPERIMENTS, RUNS } from './runs.js';

// These tables have the names and columns of those in `review.db`, so that one store serves both. Two things differ:
// - A table that is read in the order of insertion has a column `rowid`, which SQLite gives every table.
// - A B-tree cannot hold a key over 2.7 kB, and an id from outside can be longer. So those have hash indexes, and
//   exclusion constraints in place of unique ones.

const HOME = 'CREATE TABLE home (id INTEGER PRIMARY KEY CHECK (id = 1), identity TEXT NOT NULL);';

/** Text sorts by its bytes, as in SQLite, whatever the database's locale is. */
const sortingAsSqlite = (tables: string) => tables.replaceAll(' TEXT', ' TEXT COLLATE "C"');

export const REVIEW_MIGRATIONS: PostgresMigration[] = [
  sortingAsSqlite(RUNS + EXPERIMENTS + ANALYSIS + ACCESS + COMMENTS + VOTES + DATASETS + SCORES + HOME),
];
