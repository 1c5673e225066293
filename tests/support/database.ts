import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { DataFolder } from '../../server/store/data-folder.js';
import type { Sql, SqlConnection } from '../../server/store/sql/sql.js';
import { Sqlite } from '../../server/store/sqlite/database.js';
import { sqliteConnection } from '../../server/store/sqlite/driver.js';
import type { ServiceUrls } from '../../server/util/service-url.js';

const { LOCKSTEP_TEST_DATABASE_URL: SERVER_URL, LOCKSTEP_TEST_REDIS_URL: REDIS_URL } = process.env;

/** Whether the servers that tests start keep their data in PostgreSQL. A test about SQLite's files is then skipped. */
export const ON_POSTGRES = Boolean(SERVER_URL);

const nameOf = (dataDir: string) =>
  `t${createHash('sha256').update(resolve(dataDir)).digest('hex').slice(0, 32)}`;
const urlOf = (dataDir: string) => Object.assign(new URL(SERVER_URL!), { pathname: nameOf(dataDir) }).href;
const connect = async (url: string) =>
  (await import('../../server/store/postgres/driver.js')).postgresConnection(url);

async function onServer(work: (sql: Sql) => Promise<unknown>) {
  const sql = await connect(SERVER_URL!);
  await work(sql).finally(() => sql.close());
}

/** With `LOCKSTEP_TEST_DATABASE_URL`, each data folder has a database of its own on that server, unless one is given. */
export async function servicesFor(dataDir: string, given: ServiceUrls = {}): Promise<ServiceUrls> {
  if (!ON_POSTGRES || given.databaseUrl !== undefined) return {};
  const [folder, databaseUrl] = [DataFolder.at(dataDir), urlOf(dataDir)];
  await onServer(async (sql) => {
    if (await sql.value('SELECT 1 FROM pg_database WHERE datname = ?', nameOf(dataDir))) return;
    await sql.run(`CREATE DATABASE ${nameOf(dataDir)}`);
    if (!existsSync(folder.reviewDb)) return;
    // The test has put data there, such as a release's.
    const { migrateFolder } = await import('../../server/migrate.js');
    await migrateFolder({ folder, databaseUrl, workDir: tmpdir() });
  });
  return { databaseUrl, redisUrl: REDIS_URL };
}

export async function dropDatabaseOf(dataDir: string) {
  if (ON_POSTGRES)
    await onServer((sql) => sql.run(`DROP DATABASE IF EXISTS ${nameOf(dataDir)} WITH (FORCE)`));
}

/** A connection of its own to the runs and reviews of the server that has this data folder. */
export async function connectTo(dataDir: string): Promise<SqlConnection> {
  return ON_POSTGRES ? connect(urlOf(dataDir)) : sqliteConnection(new Sqlite(join(dataDir, 'review.db')));
}

async function rowsAsText(tx: Sql) {
  await tx.run("SET LOCAL bytea_output = 'escape'");
  const names =
    "SELECT tablename::text FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'shared_values'";
  const texts = [];
  for (const table of await tx.column(names))
    texts.push(await tx.column(`SELECT whole::text FROM ${table} whole`));
  return texts.join();
}

/**
 * Everything that a server has stored, for finding a secret or deleted text: the bytes of the files whose names match
 * and, on PostgreSQL, every row but the settings.
 */
export async function storedText(dataDir: string, names = /^review\.db/) {
  const files = readdirSync(dataDir, { recursive: true, withFileTypes: true })
    .filter((file) => file.isFile() && names.test(file.name))
    .map((file) => readFileSync(join(file.parentPath, file.name), 'latin1'))
    .join();
  if (!ON_POSTGRES) return files;
  const sql = await connectTo(dataDir);
  return files + (await sql.snapshot(rowsAsText).finally(() => sql.close()));
}

/** Makes every insert into a table fail, until the function that it returns is called. */
export async function refuseInserts(sql: Sql, table: string) {
  const [refuse, allow] = {
    sqlite: [
      `CREATE TRIGGER refused BEFORE INSERT ON ${table} BEGIN SELECT RAISE(FAIL, 'disk is full'); END`,
      'DROP TRIGGER refused',
    ],
    postgres: [
      `ALTER TABLE ${table} ADD CONSTRAINT refused CHECK (FALSE) NOT VALID`,
      `ALTER TABLE ${table} DROP CONSTRAINT refused`,
    ],
  }[sql.dialect];
  await sql.run(refuse);
  return () => sql.run(allow);
}
