import pg from 'pg';
import { AppError, messageOf } from '../../util/errors.js';
import { networkCause } from '../../util/failures.js';
import { log } from '../../util/log.js';
import { describeUrl } from '../../util/service-url.js';
import type { Backend } from '../backend.js';
import type { Sql, SqlConnection } from '../sql/sql.js';
import { postgresConnection, type PostgresOptions } from './driver.js';
import { postgresHome } from './home.js';
import { postgresLeases } from './leases.js';
import { migratePostgres } from './migrate.js';
import { POSTGRES_SCHEMA } from './schema.js';

const MIN_VERSION = 14;
const MARK_HOME_MS = 30_000;

async function checkServer(sql: Sql): Promise<string | undefined> {
  const { version, encoding } = (await sql.get<{ version: string; encoding: string }>(
    "SELECT current_setting('server_version') AS version, current_setting('server_encoding') AS encoding",
  ))!;
  if (Number.parseInt(version) < MIN_VERSION)
    return `it is version ${version}, and ${MIN_VERSION} or later is needed`;
  if (encoding !== 'UTF8') return `its encoding is ${encoding}, and UTF8 is needed`;
}

/** Why a database could not be opened, if the fault is not Lockstep's. */
function reasonOf(error: unknown): string | undefined {
  if (error instanceof pg.DatabaseError) {
    return error.code === '42P07' ? `${error.message}, so it holds another program's tables` : error.message;
  }
  if (error instanceof AppError && error.kind === 'unavailable') return networkCause(error.cause ?? error);
}

/** Connects, and brings all of Lockstep's tables up to date. */
export async function connectAndMigrate(url: string, options?: PostgresOptions): Promise<SqlConnection> {
  const sql = postgresConnection(url, options);
  let reason: string | undefined;
  try {
    reason = await checkServer(sql);
    if (!reason) return await migratePostgres(sql, POSTGRES_SCHEMA).then(() => sql);
  } catch (error) {
    reason = reasonOf(error);
    if (!reason) throw await sql.close().then(() => error);
  }
  await sql.close();
  throw new AppError('unavailable', `Cannot use the database ${describeUrl(url)}: ${reason}.`);
}

export async function openPostgres(url: string): Promise<Backend> {
  const sql = await connectAndMigrate(url);
  const home = postgresHome(sql);
  let marking: NodeJS.Timeout | undefined;
  const markAgain = () =>
    void home
      .mark()
      .catch((error: unknown) => log.debug({ reason: messageOf(error) }, 'the database is away'));
  return {
    sql,
    home: {
      isCopy: home.isCopy,
      async mark() {
        await home.mark();
        // A failover under running nodes must not look like a restore to a node that starts days later.
        marking ??= setInterval(markAgain, MARK_HOME_MS).unref();
      },
    },
    leases: postgresLeases(sql),
    // Old copies of rows go when PostgreSQL vacuums, and reuses its log.
    scrub: async () => {},
    backUpTo: null,
    close() {
      clearInterval(marking);
      return sql.close();
    },
  };
}
