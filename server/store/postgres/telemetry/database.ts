import { randomUUID } from 'node:crypto';
import { AppError, codeOf } from '../../../util/errors.js';
import type { TelemetryDatabase } from '../../sql/telemetry/database.js';
import { RESET_TABLES, resetState } from '../../sql/telemetry/reset.js';
import { postgresConnection } from '../driver.js';
import { migratePostgres } from '../migrate.js';
import { POSTGRES_TELEMETRY_SCHEMA } from './migrations.js';
import { postgresTextRows } from './text-rows.js';

/** A frozen node keeps its traces and sessions locked for this long at most. */
const IDLE_TRANSACTION_MS = 15_000;
const LEASE_SECONDS = 5;
/** Another node may have left work behind, so an idle node looks often. */
const IDLE_MS = 2000;
/** By default PostgreSQL has room for about 6,000 locks in all. A transaction that wants more locks the whole kind. */
const MAX_NAMED_LOCKS = 750;

/** A reset waits for reads that are under way, and all other work waits behind it. */
const RESET_WAIT_MS = 5000;
const LOCK_TIMED_OUT = '55P03';

const LOCK_KIND = 'SELECT pg_advisory_xact_lock(hashtextextended(?, 0))';
/** The kind comes first and is shared. The names follow in one order, so that two lists cannot deadlock. */
const LOCK_NAMES = `SELECT count(CASE WHEN is_kind THEN pg_advisory_xact_lock_shared(key) ELSE pg_advisory_xact_lock(key) END)
  FROM (
    SELECT true AS is_kind, hashtextextended(?, 0) AS key
    UNION SELECT false, hashtextextended(? || name, 0) FROM unnest(?::text[]) name ORDER BY 1 DESC, 2
  ) keys`;

/** The row stays locked until the commit, so a step that outlasts the lease is still alone. */
const CLAIM = `UPDATE maintenance_lease SET node = ?, expires = now() + make_interval(secs => ?)
  WHERE id IN (SELECT id FROM maintenance_lease WHERE node = ? OR expires < now() FOR UPDATE SKIP LOCKED)`;
const GIVE_UP = "UPDATE maintenance_lease SET expires = '-infinity' WHERE node = ?";

function explainBusy(error: unknown): never {
  if (codeOf(error) !== LOCK_TIMED_OUT) throw error;
  throw new AppError(
    'unavailable',
    'A long read, such as an export or a backup, is under way. Reset when it has ended.',
  );
}

/** Connects one node's writer, and brings the telemetry tables up to date. */
export async function openPostgresTelemetry(url: string): Promise<TelemetryDatabase> {
  const sql = postgresConnection(url, {
    maxConnections: 2,
    idleTransactionMs: IDLE_TRANSACTION_MS,
    prefersIndexes: true,
  });
  try {
    await migratePostgres(sql, POSTGRES_TELEMETRY_SCHEMA);
  } catch (error) {
    await sql.close();
    throw error;
  }
  const node = randomUUID();

  return {
    sql,
    texts: postgresTextRows,
    file: null,
    idleMs: IDLE_MS,
    newIds: async (tx, table, count) =>
      count === 0 ? [] : tx.column('SELECT nextval(?) FROM generate_series(1, ?)', `${table}_id_seq`, count),
    async lock(tx, kind, names) {
      if (names.length > MAX_NAMED_LOCKS) await tx.run(LOCK_KIND, `every ${kind}`);
      else if (names.length > 0) await tx.run(LOCK_NAMES, `every ${kind}`, `${kind} `, names);
    },
    claimMaintenance: async (tx) => (await tx.run(CLAIM, node, LEASE_SECONDS, node)) > 0,
    clear: () =>
      sql.transaction(async (tx) => {
        await tx.run(LOCK_KIND, 'every trace');
        await tx.run(`SET LOCAL lock_timeout = ${RESET_WAIT_MS}`);
        await tx.run(`TRUNCATE ${RESET_TABLES.join()}`).catch(explainBusy);
        await resetState(tx);
      }),
    async close() {
      // If PostgreSQL is away, the lease runs out by itself.
      await sql.run(GIVE_UP, node).catch(() => {});
      await sql.close();
    },
  };
}
