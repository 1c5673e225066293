// A thread that prepares requests for the writer.
import { serialize } from 'node:v8';
import { workerData } from 'node:worker_threads';
import type { OtlpPayload } from '../../store/telemetry-store.js';
import { connectToParent } from '../../util/worker-rpc.js';
import { Preparer, type PrepareSettings } from './prepare.js';

const preparer = new Preparer(workerData as string | undefined);

const api = {
  ready: () => {},
  /** The result passes through the main thread, which can copy bytes much faster than objects. */
  prepare: async (payload: OtlpPayload, settings: PrepareSettings): Promise<Uint8Array> =>
    serialize(await preparer.prepare(payload, settings)),
};
export type PrepareWorker = typeof api;

connectToParent(api);
