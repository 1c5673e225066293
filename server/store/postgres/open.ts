import pg from 'pg';
import { AppError, messageOf } from '../../util/errors.js';
import { networkCause } from '../../util/failures.js';
import { log } from '../../util/log.js';
import { describeUrl } from '../../util/service-url.js';
import type { Backend } from '../backend.js';
import type { Sql, SqlConnection } from '../sql/sql.js';
import { postgresConnection } from './driver.js';
import { isHalfCopied } from './folder-copy.js';
import { postgresHome } from './home.js';
import { postgresLeases } from './leases.js';
import { migratePostgres, refuseUnknownParts } from './migrate.js';
import { POSTGRES_SCHEMA } from './schema.js';

const MIN_VERSION = 14;
const MARK_HOME_MS = 30_000;

/** Why the server will not do, if it will not. */
async function checkServer(sql: Sql): Promise<string | undefined> {
  try {
    const [version, encoding] = await sql.column<string>(
      'SELECT current_setting(name) FROM unnest(?::text[]) name',
      ['server_version', 'server_encoding'],
    );
    if (parseInt(version!) < MIN_VERSION)
      return `it is version ${version}, and ${MIN_VERSION} or later is needed`;
    if (encoding !== 'UTF8') return `its encoding is ${encoding}, and UTF8 is needed`;
  } catch (error) {
    return networkCause(error instanceof AppError ? error.cause : error);
  }
}

const unusable = (url: string, reason: string) =>
  new AppError('unavailable', `Cannot use the database ${describeUrl(url)}: ${reason}.`);

/** Connects, and brings all of Lockstep's tables up to date. `check` can refuse the database before that. */
export async function connectAndMigrate(
  url: string,
  check?: (sql: Sql) => Promise<void>,
): Promise<SqlConnection> {
  const sql = postgresConnection(url);
  try {
    const reason = await checkServer(sql);
    if (reason) throw unusable(url, reason);
    await check?.(sql);
    await migratePostgres(sql, POSTGRES_SCHEMA);
    await refuseUnknownParts(sql, POSTGRES_SCHEMA);
    return sql;
  } catch (error) {
    await sql.close();
    if (!(error instanceof pg.DatabaseError)) throw error;
    // Another program's tables can have the names of Lockstep's, and its `migrations` has other columns.
    const isShared = ['42P07', '42703'].includes(error.code ?? '');
    throw unusable(url, error.message + (isShared ? '. Lockstep needs a database of its own' : ''));
  }
}

export async function openPostgres(url: string): Promise<Backend> {
  const sql = await connectAndMigrate(url);
  if (await isHalfCopied(sql)) {
    await sql.close();
    throw unusable(url, 'it holds part of a data folder. Run `lockstep migrate` again to finish the copy');
  }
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
