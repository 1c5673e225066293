import { statSync } from 'node:fs';
import { Sqlite, type Database, type Migration } from './database.js';

/** The file in which this database was last served. A copy, however it was made, is in another file. */
export const homeMigrations: Migration[] = [
  'CREATE TABLE home (only INTEGER PRIMARY KEY CHECK (only = 1), inode TEXT NOT NULL);',
];

const inodeOf = (db: Database) => String(statSync(db.name, { bigint: true }).ino);
const setHome = (db: Database, inode: string) =>
  db.prepare('INSERT OR REPLACE INTO home VALUES (1, ?)').run(inode);

/** Whether the database is a copy. Undefined if it is new, or was last served by a release that kept no note. */
export function isCopy(db: Database): boolean | undefined {
  const home = db.prepare<[], string>('SELECT inode FROM home').pluck().get();
  return home === undefined ? undefined : home !== inodeOf(db);
}

export function markAsHome(db: Database): void {
  if (isCopy(db) !== false) setHome(db, inodeOf(db));
}

/** The backup is marked, because copying it back over the original would give it the original's inode. */
export async function backUpAsCopy(db: Database, path: string): Promise<void> {
  await db.backup(path);
  const copy = new Sqlite(path);
  try {
    setHome(copy, 'backup');
  } finally {
    copy.close();
  }
}
