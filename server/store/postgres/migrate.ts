import { AppError } from '../../util/errors.js';
import type { Sql } from '../sql/sql.js';

/** SQL, or a function where SQL is not enough. Migrations are numbered by position, so only ever append to a list. */
export type PostgresMigration = string | ((tx: Sql) => Promise<void>);

/** Groups of tables, each with its own numbered migrations. */
export type PostgresSchema = Record<string, PostgresMigration[]>;

const writtenByNewer = () =>
  new AppError('conflict', 'The database was written by a newer Lockstep. Upgrade Lockstep to open it.');

/** Rejects if the database has a group of tables that is not in `schema`. */
export async function refuseUnknownParts(sql: Sql, schema: PostgresSchema): Promise<void> {
  if (await sql.value('SELECT 1 FROM migrations WHERE part NOT IN ?', Object.keys(schema)))
    throw writtenByNewer();
}

/** Brings the given groups of tables up to date. Nodes that start together wait for the first, and then find nothing to do. */
export function migratePostgres(sql: Sql, schema: PostgresSchema): Promise<void> {
  return sql.transaction(async (tx) => {
    await tx.lock(['migrations']);
    await tx.run(
      'CREATE TABLE IF NOT EXISTS migrations (part TEXT, version INTEGER, PRIMARY KEY (part, version))',
    );
    for (const [part, migrations] of Object.entries(schema)) {
      const applied =
        (await tx.value<number>('SELECT max(version) FROM migrations WHERE part = ?', part)) ?? 0;
      if (applied > migrations.length) throw writtenByNewer();
      for (const [index, migration] of [...migrations.entries()].slice(applied)) {
        await (typeof migration === 'string' ? tx.run(migration) : migration(tx));
        await tx.run('INSERT INTO migrations VALUES (?, ?)', part, index + 1);
      }
    }
  });
}
