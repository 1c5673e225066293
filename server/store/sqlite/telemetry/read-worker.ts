import { workerData } from 'node:worker_threads';
import { stringifyJson } from '../../../../src/lib/domain/json.js';
import type { Settings } from '../../../../src/lib/protocol/settings.js';
import { AppError } from '../../../util/errors.js';
import { connectToParent } from '../../../util/worker-rpc.js';
import { createPricer } from '../../../telemetry/index.js';
import { Sqlite } from '../database.js';
import { attachScores } from '../scores/joins.js';
import { Connection } from './connection.js';
import { createReads, type Reads } from './reads.js';
import { readRecordPage, type RecordCursor } from './record-pages.js';
import { explainDatabaseError } from './worker-client.js';

type ReadSettings = Pick<Settings, 'prices' | 'sessionKeys'>;

export interface ReadWorkerOptions {
  path: string;
  reviewPath?: string;
  settings: ReadSettings;
}

const options = workerData as ReadWorkerOptions;
const sql = new Connection(new Sqlite(options.path, { readonly: true }));
if (options.reviewPath) attachScores(sql, options.reviewPath);
const inSnapshot = <Result>(work: () => Result): Result => sql.db.transaction(work)();

const readsFor = async ({ prices, sessionKeys }: ReadSettings) =>
  createReads(sql, await createPricer(prices), { sessionKeys });
let reads = readsFor(options.settings);

async function read(name: keyof Reads, args: unknown[]): Promise<unknown> {
  const method = (await reads)[name] as (...args: unknown[]) => unknown;
  return inSnapshot(() => method(...args));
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
    inSnapshot(() => readRecordPage(sql, cursor, sessionIds)),
  backup: (path: string) => void sql.run('VACUUM INTO ?', path),
  configure: (settings: ReadSettings) => void (reads = readsFor(settings)),
  async close() {
    await reads;
    sql.db.close();
  },
};
export type ReadWorker = typeof api;

connectToParent(api, {
  mapError: explainDatabaseError,
  // An encoded answer owns its buffer, so the buffer can be moved instead of copied.
  transfer: (result) => (result instanceof Uint8Array ? [result.buffer as ArrayBuffer] : []),
});
