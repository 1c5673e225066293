import { createHash } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { basename, join, resolve, sep } from 'node:path';
import { agentSettings } from './agents/registry.js';
import { settingsIn } from './settings/settings-store.js';
import { DataFolder } from './store/data-folder.js';
import { copyTables, tablesOf, type TableCount } from './store/postgres/copy-tables.js';
import { beginCopy, copyState, finishCopy, refuseOtherTables } from './store/postgres/folder-copy.js';
import { connectAndMigrate } from './store/postgres/open.js';
import { copyFolderSettings } from './store/postgres/shared-values.js';
import { copyTelemetry } from './store/postgres/telemetry/copy.js';
import type { Sql } from './store/sql/sql.js';
import { openReviewDatabase } from './store/sqlite/review-database.js';
import { fingerprintOf, lastWritesIn, workingCopyOf } from './store/working-copy.js';
import { AppError } from './util/errors.js';
import { describeUrl } from './util/service-url.js';

/** These describe the file, and not the data. */
const NOT_COPIED = ['migrations', 'home'];

export interface MigrationOptions {
  folder: DataFolder;
  databaseUrl: string;
  /** Where a working copy of the folder's databases is kept until the end. */
  workDir: string;
}

function checkFolders({ folder, workDir }: MigrationOptions): void {
  const missing = [folder.reviewDb, folder.telemetryDb].find((path) => !existsSync(path));
  if (missing) {
    throw new AppError(
      'invalid',
      `${folder.root} has no ${basename(missing)}. Name the data folder with --data-dir.`,
    );
  }
  if ((resolve(workDir) + sep).startsWith(folder.root + sep)) {
    throw new AppError('invalid', 'The data folder must stay as it is, so choose a --work-dir outside it.');
  }
}

function verify(counts: TableCount[]): void {
  const wrong = counts.filter(({ source, target }) => source !== target);
  if (wrong.length === 0) return;
  const list = wrong.map(
    ({ table, source, target }) => `${table} has ${target} rows, and should have ${source}`,
  );
  throw new AppError(
    'conflict',
    `The copy is not right: ${list.join('; ')}. Start again with a new, empty database.`,
  );
}

async function copyAll(options: MigrationOptions, copy: DataFolder, sql: Sql, fingerprint: string) {
  const settings = await settingsIn(options.folder.settings, agentSettings);
  const review = await openReviewDatabase(copy.reviewDb);
  try {
    await beginCopy(sql, fingerprint);
    const tables = tablesOf(review.db).filter((table) => !NOT_COPIED.includes(table));
    const counts = await copyTables('Copying runs and reviews', review.db, sql, tables);
    counts.push(...(await copyTelemetry(copy.telemetryDb, sql)));
    await copyFolderSettings(options.folder, settings, sql);
    return counts;
  } finally {
    await review.sql.close();
  }
}

async function migrateInto(sql: Sql, options: MigrationOptions): Promise<TableCount[] | null> {
  const { folder, databaseUrl, workDir } = options;
  const lastWrites = lastWritesIn(folder);
  console.error(`Reading ${folder.root}`);
  const fingerprint = await fingerprintOf(folder);
  const state = await copyState(sql, fingerprint);
  if (state === 'finished') return null;
  if (state === 'begun') console.error('Resuming a copy that was cut short');

  // A later try finds this name again, and nobody who cannot read the folder can guess it.
  const name = createHash('sha256')
    .update(fingerprint + describeUrl(databaseUrl))
    .digest('hex');
  const place = DataFolder.at(join(workDir, `lockstep-migrate-${name.slice(0, 24)}`));
  const release = place.claim('--work-dir');
  let mayResume = false;
  try {
    const counts = await copyAll(options, await workingCopyOf(folder, place), sql, fingerprint);
    verify(counts);
    if (lastWritesIn(folder) !== lastWrites) {
      const advice = 'Stop the server that uses it, and start again with a new, empty database.';
      throw new AppError('conflict', `${folder.root} changed during the copy. ${advice}`);
    }
    await finishCopy(sql);
    return counts;
  } catch (error) {
    if (!(error instanceof AppError)) throw error;
    mayResume = error.kind === 'unavailable';
    if (mayResume) throw new AppError(error.kind, `${error.message} The same command resumes the copy.`);
    // A file that is damaged, or too new, is the folder's own.
    throw new AppError(error.kind, error.message.replaceAll(join(place.root, 'data'), folder.root));
  } finally {
    release();
    if (!mayResume) rmSync(place.root, { recursive: true, force: true });
  }
}

/** Copies a data folder into PostgreSQL, and returns the verified counts. Null if it had been copied already. */
export async function migrateFolder(options: MigrationOptions): Promise<TableCount[] | null> {
  checkFolders(options);
  const release = options.folder.holdStill();
  try {
    const sql = await connectAndMigrate(options.databaseUrl, refuseOtherTables);
    return await migrateInto(sql, options).finally(() => sql.close());
  } finally {
    release();
  }
}
