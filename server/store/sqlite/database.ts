import { existsSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import type BetterSqlite3 from 'better-sqlite3';
import { codeOf, AppError, messageOf } from '../../util/errors.js';

export type Database = BetterSqlite3.Database;

/** SQL, or a function where SQL is not enough. Migrations are numbered by position, so only ever append to a list. */
export type Migration = string | ((db: Database) => void);

/** One file holds several groups of tables, each with its own numbered migrations. */
export type Schema = Record<string, Migration[]>;

function loadDriver(): typeof BetterSqlite3 {
  const require = createRequire(import.meta.url);
  // Version 13 ships its binaries, so it works where install scripts are blocked; but it crashes Node 20.
  if (Number.parseInt(process.versions.node) >= 22) {
    try {
      return require('better-sqlite3-13') as typeof BetterSqlite3;
    } catch (error) {
      if (codeOf(error) !== 'MODULE_NOT_FOUND') throw error;
    }
  }
  return require('better-sqlite3') as typeof BetterSqlite3;
}

export const Sqlite: typeof BetterSqlite3 = loadDriver();

function appliedVersions(db: Database): Map<string, number> {
  if (!db.prepare("SELECT 1 FROM sqlite_master WHERE name = 'migrations'").get()) return new Map();
  const rows = db.prepare<[], [string, number]>('SELECT part, max(version) FROM migrations GROUP BY part');
  return new Map(rows.raw().all());
}

function refuseNewer(path: string, applied: Map<string, number>, schema: Schema): void {
  if ([...applied].some(([part, version]) => version > (schema[part]?.length ?? 0))) {
    throw new AppError('conflict', `${path} was written by a newer Lockstep. Upgrade Lockstep to open it.`);
  }
}

const damaged = (path: string, cause: unknown): AppError =>
  new AppError('conflict', `${path} is damaged. Restore it from a backup, or move it away.`, { cause });

/** Checking every page of a larger file would slow down each start, so only its header and schema are read. */
export const MAX_CHECKED_BYTES = 128 * 1024 * 1024;

/** Returns the file's migration versions. Throws if it is damaged, or was written by a newer Lockstep. */
function checkExistingFile(path: string, schema: Schema): Map<string, number> {
  if (!existsSync(path)) return new Map();
  // The check must leave the files as they are. On closing, a writable connection would checkpoint a crashed server's
  // write-ahead log, and a read-only one would leave a new log behind if there was none.
  const db = new Sqlite(path, { readonly: existsSync(`${path}-wal`) });
  try {
    const applied = appliedVersions(db);
    refuseNewer(path, applied, schema);
    const found =
      statSync(path).size > MAX_CHECKED_BYTES ? 'ok' : db.pragma('quick_check(1)', { simple: true });
    if (found !== 'ok') throw damaged(path, found);
    return applied;
  } finally {
    db.close();
  }
}

function migrate(db: Database, applied: Map<string, number>, schema: Schema): void {
  db.exec('CREATE TABLE IF NOT EXISTS migrations (part TEXT, version INTEGER, PRIMARY KEY (part, version))');
  const record = db.prepare('INSERT INTO migrations VALUES (?, ?)');
  for (const [part, migrations] of Object.entries(schema)) {
    migrations.forEach((migration, index) => {
      if (index < (applied.get(part) ?? 0)) return;
      if (typeof migration === 'string') db.exec(migration);
      else migration(db);
      record.run(part, index + 1);
    });
  }
}

export function explainOpenError(path: string, cause: unknown): unknown {
  const code = codeOf(cause) ?? '';
  if (/^SQLITE_(NOTADB|CORRUPT)/.test(code)) return damaged(path, cause);
  if (/^SQLITE_(CANTOPEN|READONLY|PERM|FULL|IOERR)/.test(code)) {
    const advice = 'Check its permissions and the free space, or choose another folder with --data-dir.';
    return new AppError('unavailable', `Cannot write ${path} (${messageOf(cause)}). ${advice}`, { cause });
  }
  return cause;
}

/** Opens a file for writing and brings it up to date. A damaged or newer file is refused before any write. */
export function openDatabase(path: string, schema: Schema, pragmas: string[] = []): Database {
  let db: Database | undefined;
  try {
    const applied = checkExistingFile(path, schema);
    db = new Sqlite(path);
    // The default for WAL, NORMAL, can lose commits when the power goes.
    for (const pragma of [...pragmas, 'journal_mode = WAL', 'synchronous = FULL', 'foreign_keys = ON']) {
      db.pragma(pragma);
    }
    db.transaction(migrate)(db, applied, schema);
    return db;
  } catch (error) {
    db?.close();
    throw explainOpenError(path, error);
  }
}
