import { workerData } from 'node:worker_threads';
import { stringifyJson } from '../../../../src/lib/domain/json.js';
import type { Settings } from '../../../../src/lib/protocol/settings.js';
import { AppError } from '../../../util/errors.js';
import { connectToParent } from '../../../util/worker-rpc.js';
import { createPricer } from '../../../telemetry/index.js';
import { Sqlite } from '../../sqlite/database.js';
import { sqliteConnection } from '../../sqlite/driver.js';
import { Connection } from '../../sqlite/telemetry/connection.js';
import { createReads as createSqliteReads } from '../../sqlite/telemetry/reads.js';
import { readRecordPage, type RecordCursor } from '../../sqlite/telemetry/record-pages.js';
import { explainDatabaseError } from '../../sqlite/telemetry/worker-client.js';
import { loadVectorExtension } from '../../sqlite/telemetry/vectors.js';
import type { Sql, SqlConnection } from '../sql.js';
import { createReads, type Reads } from './reads.js';

export type ReadSettings = Pick<Settings, 'prices' | 'sessionKeys'>;

/** The files of a SQLite store, where `reviewPath` has the scores, or a PostgreSQL database. */
export type ReadSource = { path: string; reviewPath?: string } | { url: string };

export interface ReadWorkerOptions {
  source: ReadSource;
  settings: ReadSettings;
}

/** A reader holds no locks, so it may compute for longer between two statements than a writer. */
const IDLE_SNAPSHOT_MS = 120_000;

const { source, settings } = workerData as ReadWorkerOptions;
const hasScores = 'url' in source || source.reviewPath !== undefined;

let sqlite: Connection | undefined;

async function connect(): Promise<SqlConnection> {
  if ('url' in source) {
    const { postgresConnection } = await import('../../postgres/driver.js');
    return postgresConnection(source.url, { idleTransactionMs: IDLE_SNAPSHOT_MS });
  }
  sqlite = new Connection(new Sqlite(source.path, { readonly: true }));
  if (source.reviewPath) sqlite.db.prepare('ATTACH ? AS review').run(source.reviewPath);
  loadVectorExtension(sqlite.db);
  return sqliteConnection(sqlite.db);
}
const sql = await connect();

async function readsFor({ prices, sessionKeys }: ReadSettings) {
  const pricer = await createPricer(prices);
  return {
    ported: createReads({ pricer, sessionKeys, hasScores }),
    others: (sqlite ? createSqliteReads(sqlite, pricer, { sessionKeys }) : {}) as Partial<
      Record<keyof Reads, (...args: unknown[]) => unknown>
    >,
  };
}
let reads = readsFor(settings);

async function read(name: keyof Reads, args: unknown[]): Promise<unknown> {
  const { ported, others } = await reads;
  const method = ported[name] as ((sql: Sql, ...args: unknown[]) => Promise<unknown>) | undefined;
  return sql.snapshot(async (tx) => (method ? method(tx, ...args) : others[name]!(...args)));
}

function encode(answer: unknown): Uint8Array {
  try {
    return new TextEncoder().encode(stringifyJson(answer));
  } catch (cause) {
    if (!(cause instanceof RangeError)) throw cause;
    throw new AppError(
      'too_large',
      'The answer is too large to send at once. Read it in parts, or export it.',
      {
        cause,
      },
    );
  }
}

const api = {
  read,
  async encoded(name: keyof Reads, args: unknown[]) {
    const answer = await read(name, args);
    return answer === null ? null : encode(answer);
  },
  recordPage: (cursor: RecordCursor, sessionIds?: string[]) =>
    sql.snapshot(async () => readRecordPage(sqlite!, cursor, sessionIds)),
  backup: async (path: string) => void (await sql.run('VACUUM INTO ?', path)),
  configure: (settings: ReadSettings) => void (reads = readsFor(settings)),
  async close() {
    await reads;
    await sql.close();
  },
};
export type ReadWorker = typeof api;

connectToParent(api, {
  mapError: explainDatabaseError,
  // An encoded answer owns its buffer, so the buffer can be moved instead of copied.
  transfer: (result) => (result instanceof Uint8Array ? [result.buffer as ArrayBuffer] : []),
});
