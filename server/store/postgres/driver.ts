import pg from 'pg';
import { batchesOf } from '../../util/batches.js';
import { codeOf, messageOf, Outage } from '../../util/errors.js';
import { log } from '../../util/log.js';
import type { Sql, SqlConnection, SqlValue } from '../sql/sql.js';
import { escapeText, unescapeText } from './text.js';
import { watchForSilence } from './watchdog.js';

/** The protocol counts a statement's values in 16 bits. */
const MAX_VALUES = 65_535;
const MAX_TRIES = 8;
const CONNECT_TIMEOUT_MS = 5000;
const KEEP_ALIVE_MS = 10_000;
const DEADLOCK_CODES = ['40001', '40P01'];
/** Connection faults, lack of resources, shutdowns, a standby that cannot write, and an idle transaction that was ended. */
const OUTAGE_CODES = /^(08|53|57P|25006|25P03)/;

const { builtins } = pg.types;
/** Makes each value what SQLite would return. */
const PARSERS: Record<number, (text: string) => unknown> = {
  [builtins.BOOL]: (text) => Number(text === 't'),
  [builtins.INT8]: Number,
  [builtins.NUMERIC]: Number,
  [builtins.TEXT]: unescapeText,
};
const types = { getTypeParser: (oid: number) => PARSERS[oid] ?? pg.types.getTypeParser(oid) };

const bind = (value: SqlValue): unknown =>
  typeof value === 'string' ? escapeText(value) : Array.isArray(value) ? value.map(bind) : value;

function numberValues(query: string): string {
  let count = 0;
  return query.replace(/\b(NOT )?IN \?|\?/g, (mark, not) =>
    mark === '?' ? `$${++count}` : `${not ? '<> ALL' : '= ANY'}($${++count})`,
  );
}

const isDeadlock = (error: unknown) => DEADLOCK_CODES.includes(codeOf(error) ?? '');

/** An error that did not come from the server is a broken connection. */
function explainOutage(cause: unknown): never {
  if (cause instanceof pg.DatabaseError && !OUTAGE_CODES.test(cause.code ?? '')) throw cause;
  const reason = messageOf(cause) || codeOf(cause);
  throw new Outage(`PostgreSQL cannot be used now (${reason}). Retry shortly.`, { cause });
}

function queries(client: pg.Pool | pg.PoolClient): Omit<Sql, 'transaction' | 'snapshot' | 'insert'> {
  async function send(query: string, values: SqlValue[], tries = 1): Promise<pg.QueryResult> {
    try {
      return await client.query(numberValues(query), values.map(bind));
    } catch (error) {
      // Outside a transaction, a statement that lost a deadlock has changed nothing.
      const mayRetry = client instanceof pg.Pool && tries < MAX_TRIES && isDeadlock(error);
      return mayRetry ? send(query, values, tries + 1) : explainOutage(error);
    }
  }
  const column = async <Value>(query: string, ...values: SqlValue[]) => {
    const { rows, fields } = await send(query, values);
    return rows.map((row) => row[fields[0]!.name] as Value);
  };
  return {
    dialect: 'postgres',
    all: async (query, ...values) => (await send(query, values)).rows,
    get: async (query, ...values) => (await send(query, values)).rows[0],
    column,
    value: async <Value>(query: string, ...values: SqlValue[]) => (await column<Value>(query, ...values))[0],
    run: async (query, ...values) => (await send(query, values)).rowCount ?? 0,
    async lock(names) {
      // Everyone takes the locks in the same order, so that two lists cannot deadlock.
      const query = `SELECT pg_advisory_xact_lock(key)
        FROM (SELECT DISTINCT hashtextextended(name, 0) AS key FROM unnest(?::text[]) name ORDER BY 1) keys`;
      if (names.length > 0) await send(query, [names]);
    },
  };
}

function inTransaction(client: pg.PoolClient): Sql {
  const tx: Sql = {
    ...queries(client),
    async insert(into, rows, onConflict) {
      const width = rows[0]?.length ?? 1;
      const marks = `(${'?,'.repeat(width - 1)}?)`;
      const ending = onConflict ? ` ON CONFLICT ${onConflict}` : '';
      for (const part of batchesOf(rows, Math.floor(MAX_VALUES / width))) {
        const query = numberValues(`INSERT INTO ${into} VALUES ${part.map(() => marks).join()}${ending}`);
        await client
          .query(
            query,
            part.flatMap((row) => row.map(bind)),
          )
          .catch(explainOutage);
      }
    },
    transaction: (work) => work(tx),
    snapshot: (work) => work(tx),
  };
  return tx;
}

export interface PostgresOptions {
  maxConnections?: number;
  /** PostgreSQL ends a transaction that is silent for this long, so that a frozen node cannot keep its locks. */
  idleTransactionMs?: number;
  /** For a connection that only looks rows up by key. Until a table is analysed, the planner would scan it for a long list of keys. */
  prefersIndexes?: boolean;
}

/** A pool of connections. Calls that are not awaited in turn may run in any order. */
export function postgresConnection(
  url: string,
  { maxConnections = 10, idleTransactionMs = 5000, prefersIndexes }: PostgresOptions = {},
): SqlConnection {
  const server = { connectionString: url, connectionTimeoutMillis: CONNECT_TIMEOUT_MS };
  const pool = new pg.Pool({
    ...server,
    types,
    max: maxConnections,
    idle_in_transaction_session_timeout: idleTransactionMs,
    keepAlive: true,
    keepAliveInitialDelayMillis: KEEP_ALIVE_MS,
    application_name: 'lockstep',
    // Compiling a query takes longer than any of Lockstep's queries would save.
    options: `-c jit=off${prefersIndexes ? ' -c enable_seqscan=off' : ''}`,
  });
  pool.on('error', (err) => log.debug({ reason: err.message }, 'an idle connection to PostgreSQL ended'));
  // A connection that breaks between two statements emits an error. Its next statement reports it.
  pool.on('connect', (client) => client.on('error', () => {}));
  const stopWatching = watchForSilence(pool, server);

  async function between<Result>(begin: string, work: (tx: Sql) => Promise<Result>): Promise<Result> {
    for (let tries = 1; ; tries++) {
      const client = await pool.connect().catch(explainOutage);
      const tx = inTransaction(client);
      let isBroken = false;
      try {
        await tx.run(begin);
        const result = await work(tx);
        // If `work` caught a statement's error, PostgreSQL answers COMMIT by rolling back, and raises nothing.
        const { command } = await client.query('COMMIT').catch(explainOutage);
        if (command !== 'COMMIT') throw new Error('The transaction went on after a statement had failed');
        return result;
      } catch (error) {
        await client.query('ROLLBACK').catch(() => (isBroken = true));
        if (!isDeadlock(error)) throw error;
        if (tries === MAX_TRIES) {
          throw new Outage('The database is busy. Retry shortly.', { cause: error });
        }
      } finally {
        client.release(isBroken);
      }
    }
  }

  return {
    ...queries(pool),
    insert: async (into, rows, onConflict) => {
      if (rows.length > 0) await between('BEGIN', (tx) => tx.insert(into, rows, onConflict));
    },
    transaction: (work) => between('BEGIN', work),
    snapshot: (work) => between('BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY', work),
    close: () => pool.end().finally(stopWatching),
  };
}
