import type { Backend } from './backend.js';
import type { DataFolder } from './data-folder.js';
import type { Sql } from './sql/sql.js';
import { sqlStores, type SqlStores } from './sql/stores.js';
import { openSqlite } from './sqlite/review-database.js';

export interface StoreLocation {
  folder: DataFolder;
  /** With this, the data is in PostgreSQL and not in the folder. */
  databaseUrl?: string;
}

export interface Stores extends SqlStores, Pick<Backend, 'home' | 'leases' | 'backUpTo' | 'close'> {
  sql: Sql;
}

/** Opens the database, brings its tables up to date, and builds the stores on it. */
export async function openStores({ folder, databaseUrl }: StoreLocation): Promise<Stores> {
  const { scrub, ...backend } = databaseUrl
    ? await (await import('./postgres/open.js')).openPostgres(databaseUrl)
    : await openSqlite(folder);
  return { ...sqlStores(backend.sql, scrub), ...backend };
}
