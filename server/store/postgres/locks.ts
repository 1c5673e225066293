import pg from 'pg';
import { localLocks, type Exclusively } from '../../cluster/locks.js';
import { AppError } from '../../util/errors.js';
import { log } from '../../util/log.js';
import type { Sql } from '../sql/sql.js';
import { postgresConnection } from './driver.js';

const KEEP_ALIVE_MS = 1000;
const SILENCE_MS = 10_000;

const ignore = () => {};

/**
 * Each lock is held by a transaction in a pool of its own, so that waiting for one never takes a connection from its
 * holder. PostgreSQL ends the transaction of a node that has died or is frozen.
 */
export function postgresLocks(url: string): { exclusively: Exclusively; close(): Promise<void> } {
  const sql = postgresConnection(url, { idleTransactionMs: SILENCE_MS });
  const inTurn = localLocks();

  async function holding<Result>(name: string, work: () => Promise<Result>): Promise<Result> {
    let working: Promise<Result> | undefined;
    await sql
      .transaction(async (tx) => {
        await tx.lock([`exclusively:${name}`]);
        const timer = setInterval(() => void tx.value('SELECT 1').catch(ignore), KEEP_ALIVE_MS);
        await (working ??= work()).catch(ignore);
        clearInterval(timer);
      })
      // Work that has been done must not look failed because its lock could not be released.
      .catch((error: unknown) => (working ? undefined : Promise.reject(error)));
    return working!;
  }

  return { exclusively: (name, work) => inTurn(name, () => holding(name, work)), close: () => sql.close() };
}

/** How many nodes hold the claim below. */
export async function countClaims(sql: Sql): Promise<number> {
  const count = await sql.value<number>(
    `SELECT count(*) FROM pg_locks JOIN pg_database ON pg_database.oid = database
     WHERE datname = current_database() AND locktype = 'advisory' AND granted
       AND classid = hashtext('lockstep')::oid AND objid = 0 AND objsubid = 2`,
  );
  return count ?? 0;
}

/**
 * Claims the database for as long as this node runs. Nodes with Redis share the claim. One without Redis would hear
 * nothing of the others, not even a revocation, so it must be alone.
 */
export async function claimDatabase(url: string, withRedis: boolean): Promise<() => Promise<void>> {
  const claim = `SELECT pg_try_advisory_lock${withRedis ? '_shared' : ''}(hashtext('lockstep'), 0) AS granted`;
  let client: pg.Client | undefined;
  let isClaimed = false;

  async function renew(): Promise<boolean> {
    if (!client) {
      client = new pg.Client({
        connectionString: url,
        application_name: 'lockstep',
        connectionTimeoutMillis: SILENCE_MS,
        query_timeout: SILENCE_MS,
      }).on('error', ignore);
      await client.connect();
      await client.query(`SET idle_session_timeout = ${SILENCE_MS}`);
    }
    const { rows } = await client.query(isClaimed ? 'SELECT true AS granted' : claim);
    return (isClaimed = rows[0].granted);
  }

  async function drop(): Promise<void> {
    const last = client;
    [client, isClaimed] = [undefined, false];
    await last?.end().catch(ignore);
  }

  const rival = withRedis
    ? 'A Lockstep without Redis is using this database. Stop it, and give every node the same --redis-url.'
    : 'Another Lockstep is using this database. To run several nodes, give each the same --redis-url.';
  try {
    if (!(await renew())) throw new AppError('conflict', rival);
  } catch (error) {
    await drop();
    throw error;
  }

  let renewing: Promise<void> | undefined;
  const timer = setInterval(() => {
    renewing ??= renew()
      .then((granted) => void (granted || log.error(rival)), drop)
      .finally(() => (renewing = undefined));
  }, 2 * KEEP_ALIVE_MS).unref();
  return async () => {
    clearInterval(timer);
    await renewing;
    await drop();
  };
}
