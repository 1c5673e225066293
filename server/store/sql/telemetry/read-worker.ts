import { workerData } from 'node:worker_threads';
import pLimit from 'p-limit';
import { parseJson } from '../../../../src/lib/domain/json.js';
import type { Settings } from '../../../../src/lib/protocol/settings.js';
import { createPricer } from '../../../telemetry/index.js';
import { AppError } from '../../../util/errors.js';
import { inChunks, jsonPieces } from '../../../util/json-pieces.js';
import { connectToParent } from '../../../util/worker-rpc.js';
import { explainDatabaseError } from './worker-client.js';
import { STREAMED_READS } from '../../telemetry-store.js';
import type { Sql } from '../sql.js';
import { spend, takingTurns, withBudget } from './read-budget.js';
import {
  concurrentSnapshots,
  connectForReading,
  type ReadSource,
  type Snapshots,
} from './read-connections.js';
import { createReads, QUERIES, SUMS, type Reads } from './reads.js';
import { readRecordPage, type RecordCursor } from './record-pages.js';
import { assertFitsInMemory } from './whole-reads.js';

export type ReadSettings = Pick<Settings, 'prices' | 'sessionKeys'>;

export interface ReadWorkerOptions {
  source: ReadSource;
  settings: ReadSettings;
  /** The quick lane serves the session list, so it gives up any read that turns out to be large. */
  lane: 'quick' | 'slow';
}

/** What the worker may call. */
export interface ReadEvents {
  /** Resolves once the stream can take another chunk, to whether it is still being read. */
  push(stream: number, chunk: Uint8Array): Promise<boolean>;
}

const CHUNK_BYTES = 256 * 1024;
// Each of these holds a connection, and up to a few large values.
const slowReads = pLimit(3);
const streams = pLimit(4);

const { source, settings, lane } = workerData as ReadWorkerOptions;
const hasScores = 'url' in source || source.reviewPath !== undefined;
const database = await (lane === 'quick' ? connectForReading : concurrentSnapshots)(source);

const readsFor = async ({ prices, sessionKeys }: ReadSettings) =>
  createReads({ pricer: await createPricer(prices), sessionKeys, hasScores });
let reads = readsFor(settings);

/** SQLite has one snapshot at a time on each connection, so sums get their own. */
let forSums: Promise<Snapshots> | undefined;
const connectForSums = () =>
  'url' in source
    ? database
    : (forSums ??= connectForReading(source).catch((error: unknown) => {
        forSums = undefined;
        throw error;
      }));

async function inSnapshot<Result>(work: (sql: Sql) => Promise<Result>, name?: keyof Reads): Promise<Result> {
  if (lane === 'slow') return slowReads(() => database.snapshot((tx) => work(takingTurns(tx))));
  if (name && SUMS.has(name)) return (await connectForSums()).snapshot((tx) => work(takingTurns(tx)));
  return database.snapshot((tx) => work(name && QUERIES.has(name) ? tx : withBudget(tx)));
}

const call = async (sql: Sql, name: keyof Reads, args: unknown[]) =>
  ((await reads)[name] as (sql: Sql, ...args: unknown[]) => Promise<unknown>)(sql, ...args);

async function toJson(sql: Sql, answer: unknown, check?: (length: number) => void): Promise<string> {
  let text = '';
  try {
    for await (const piece of jsonPieces(answer)) {
      spend(sql, piece.length);
      check?.(text.length + piece.length);
      text += piece;
    }
  } catch (cause) {
    if (!(cause instanceof RangeError)) throw cause;
    throw new AppError(
      'too_large',
      'The answer is too large to send at once. Read it in parts, or export it.',
      { cause },
    );
  }
  return text;
}

const api = {
  read: (name: keyof Reads, args: unknown[]): Promise<unknown> =>
    inSnapshot(async (sql) => {
      const answer = await call(sql, name, args);
      const hasGaps = STREAMED_READS.some((streamed) => streamed === name);
      return hasGaps ? parseJson(await toJson(sql, answer, assertFitsInMemory)) : answer;
    }, name),

  encoded: (name: keyof Reads, args: unknown[]) =>
    inSnapshot(async (sql) => {
      const answer = await call(sql, name, args);
      return answer === null ? null : new TextEncoder().encode(await toJson(sql, answer));
    }, name),

  /** Pushes the answer's JSON to the parent, all from one snapshot. If there is no answer, it pushes nothing. */
  stream: (stream: number, name: keyof Reads, args: unknown[]): Promise<void> =>
    streams(() =>
      database.snapshot(async (tx) => {
        const answer = await call(takingTurns(tx), name, args);
        if (answer === null) return;
        for await (const chunk of inChunks(jsonPieces(answer), CHUNK_BYTES)) {
          if (!(await parent.$call('push', stream, chunk))) return;
        }
      }),
    ),

  recordPage: (cursor: RecordCursor | null, sessionIds?: string[]) =>
    inSnapshot((sql) => readRecordPage(sql, cursor, sessionIds)),

  async backup(path: string) {
    const sql = await connectForReading(source);
    await sql.run('VACUUM INTO ?', path).finally(() => sql.close());
  },

  configure: (settings: ReadSettings) => void (reads = readsFor(settings)),

  async close() {
    await reads;
    await (await forSums)?.close();
    await database.close();
  },
};
export type ReadWorker = typeof api;

const parent = connectToParent<ReadEvents>(api, {
  mapError: explainDatabaseError,
  // An encoded answer owns its buffer, so the buffer can be moved instead of copied.
  transfer: (result) => (result instanceof Uint8Array ? [result.buffer as ArrayBuffer] : []),
});
