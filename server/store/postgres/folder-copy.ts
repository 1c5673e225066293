import { AppError } from '../../util/errors.js';
import type { Sql } from '../sql/sql.js';
import { MIGRATED, setHome } from './home.js';
import type { PostgresMigration } from './migrate.js';

/** The data folder that `lockstep migrate` has copied into this database, or has begun to. */
export const FOLDER_COPY_MIGRATIONS: PostgresMigration[] = [
  'CREATE TABLE folder_copy (fingerprint TEXT NOT NULL, finished BIGINT NOT NULL)',
];

/** A new database has rows in these, which give way to the folder's. */
const SEEDED = ['people', 'ballot_secret', 'score_version'];

const refusal = (problem: string) =>
  new AppError('conflict', `Nothing was copied: ${problem}. Give a new, empty database.`);

/** Refuses a database that has another program's tables. Call it before adding Lockstep's. */
export async function refuseOtherTables(sql: Sql): Promise<void> {
  const tables = await sql.column<string>(
    'SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema() ORDER BY 1',
  );
  if (tables.length > 0 && !tables.includes('folder_copy')) {
    throw refusal(`the database has other tables, such as "${tables[0]}"`);
  }
}

/** How far the copy of this folder has come. Throws if the database holds any other data. */
export async function copyState(sql: Sql, fingerprint: string): Promise<'new' | 'begun' | 'finished'> {
  const copy = await sql.get<{ fingerprint: string; finished: number }>('SELECT * FROM folder_copy');
  if (copy?.fingerprint === fingerprint) return copy.finished ? 'finished' : 'begun';
  if (copy) throw refusal('the database holds a copy of another folder, or of this one before it changed');
  if (await sql.value('SELECT 1 FROM home')) throw refusal('a Lockstep server has already used the database');
  return 'new';
}

/** Reserves the database for this folder. No server starts on it until the copy is finished. */
export const beginCopy = (sql: Sql, fingerprint: string): Promise<void> =>
  sql.transaction(async (tx) => {
    await tx.lock(['folder-copy']);
    if ((await copyState(tx, fingerprint)) !== 'new') return;
    for (const table of SEEDED) await tx.run(`DELETE FROM ${table}`);
    await tx.run('INSERT INTO folder_copy VALUES (?, 0)', fingerprint);
  });

export const finishCopy = (sql: Sql): Promise<void> =>
  sql.transaction(async (tx) => {
    // The folder can still be served, so its unfinished work must not also go on here.
    await setHome(tx, MIGRATED);
    await tx.run('UPDATE folder_copy SET finished = 1');
  });

export const isHalfCopied = async (sql: Sql): Promise<boolean> =>
  (await sql.value('SELECT finished FROM folder_copy')) === 0;
