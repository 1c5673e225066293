import { existsSync } from 'node:fs';
import { messageOf } from '../../util/errors.js';
import { log } from '../../util/log.js';
import type { Backend } from '../backend.js';
import type { DataFolder } from '../data-folder.js';
import { LABEL_HOLDS_TABLE } from '../sql/scores/label-holds.js';
import type { SqlConnection } from '../sql/sql.js';
import { explainOpenError, openDatabase, type Database, type Schema } from './database.js';
import { sqliteConnection } from './driver.js';
import { backUpAsCopy, homeMigrations, sqliteHome } from './home.js';
import { openSqliteLeases } from './leases.js';
import { analysisMigrations } from './migrations/analysis.js';
import { datasetMigrations } from './migrations/datasets.js';
import { experimentMigrations } from './migrations/experiments.js';
import { inboxMigrations } from './migrations/inbox.js';
import { memberMigrations } from './migrations/members.js';
import { noteMigrations } from './migrations/notes.js';
import { reviewMigrations } from './migrations/review.js';
import { runMigrations } from './migrations/runs.js';
import { scoreMigrations } from './migrations/scores.js';
import { upgradeReviewDatabase } from './review-upgrade.js';

const REVIEW_SCHEMA: Schema = {
  runs: runMigrations,
  review: reviewMigrations,
  notes: noteMigrations,
  experiments: experimentMigrations,
  datasets: datasetMigrations,
  analysis: analysisMigrations,
  members: memberMigrations,
  inbox: inboxMigrations,
  scores: scoreMigrations,
  labelHolds: [LABEL_HOLDS_TABLE],
  home: homeMigrations,
};

/** Opens `review.db`, which holds everything except telemetry: runs, reviews, notes, experiments and analyses. */
export async function openReviewDatabase(path: string): Promise<{ db: Database; sql: SqlConnection }> {
  // Setting `auto_vacuum` is a write, and works only on a new file.
  const pragmas = existsSync(path) ? [] : ['auto_vacuum = FULL'];
  const db = openDatabase(path, REVIEW_SCHEMA, [...pragmas, 'secure_delete = ON']);
  const sql = sqliteConnection(db);
  try {
    await upgradeReviewDatabase(db, sql);
    return { db, sql };
  } catch (error) {
    await sql.close();
    throw explainOpenError(path, error);
  }
}

export async function openSqlite(folder: DataFolder): Promise<Backend> {
  const { db, sql } = await openReviewDatabase(folder.reviewDb);
  return {
    sql,
    home: sqliteHome(sql, folder),
    leases: await openSqliteLeases(sql),
    // The checkpoint is also when the file shrinks. The deletion is committed, so a failure here does not undo it.
    scrub: () =>
      sql.get('PRAGMA wal_checkpoint(TRUNCATE)').then(
        () => {},
        (error: unknown) => log.warn(`Deleted text stays in ${db.name}-wal for now: ${messageOf(error)}`),
      ),
    backUpTo: (path) => backUpAsCopy(db, path),
    close: () => sql.close(),
  };
}
