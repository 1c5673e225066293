import { analysisMigrations } from './analysis/migrations.js';
import { openDatabase, type Database } from './database.js';
import { datasetMigrations } from './datasets/migrations.js';
import { experimentMigrations } from './experiments/migrations.js';
import { homeMigrations } from './home.js';
import { inboxMigrations } from './inbox/migrations.js';
import { memberMigrations } from './members/migrations.js';
import { noteMigrations } from './notes/migrations.js';
import { reviewMigrations } from './review/migrations.js';
import { runMigrations } from './runs/migrations.js';
import { scoreMigrations } from './scores/migrations.js';

/** Opens `review.db`, which holds everything except telemetry: runs, reviews, notes, experiments and analyses. */
export function openReviewDatabase(path: string): Database {
  return openDatabase(
    path,
    {
      runs: runMigrations,
      review: reviewMigrations,
      notes: noteMigrations,
      experiments: experimentMigrations,
      datasets: datasetMigrations,
      analysis: analysisMigrations,
      members: memberMigrations,
      inbox: inboxMigrations,
      scores: scoreMigrations,
      home: homeMigrations,
    },
    ['secure_delete = ON'],
  );
}
