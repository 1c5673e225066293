import { statSync } from 'node:fs';
import type { Home } from '../backend.js';
import type { DataFolder } from '../data-folder.js';
import type { Sql } from '../sql/sql.js';
import { Sqlite, type Database, type Migration } from './database.js';

/** The file in which this database was last served. A copy, however it was made, is in another file. */
export const homeMigrations: Migration[] = [
  'CREATE TABLE home (only INTEGER PRIMARY KEY CHECK (only = 1), inode TEXT NOT NULL);',
];

const SET_HOME = 'INSERT OR REPLACE INTO home VALUES (1, ?)';

export function sqliteHome(sql: Sql, folder: DataFolder): Home {
  const inode = () => String(statSync(folder.reviewDb, { bigint: true }).ino);
  const stored = () => sql.value<string>('SELECT inode FROM home');
  return {
    async isCopy() {
      const home = await stored();
      // The table is empty in a new file, and in one that an early release served last.
      return home === undefined ? !folder.wasServed : home !== inode();
    },
    async mark() {
      if ((await stored()) !== inode()) await sql.run(SET_HOME, inode());
    },
  };
}

/** The backup is marked, because copying it back over the original would give it the original's inode. */
export async function backUpAsCopy(db: Database, path: string): Promise<void> {
  await db.backup(path);
  const copy = new Sqlite(path);
  try {
    copy.prepare(SET_HOME).run('backup');
  } finally {
    copy.close();
  }
}
