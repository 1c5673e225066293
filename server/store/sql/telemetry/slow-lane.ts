import { PassThrough, type Readable } from 'node:stream';
import { AppError } from '../../../util/errors.js';
import { log } from '../../../util/log.js';
import type { WorkerClient } from './worker-client.js';
import type { ReadEvents, ReadSettings, ReadWorker } from './read-worker.js';
import type { Reads } from './reads.js';

const IDLE_MS = 10_000;
// A stream keeps its snapshot open, and so keeps the database from reusing space.
export const STREAM_STALL_MS = 30_000;
const MAX_STREAM_MS = 15 * 60_000;

type Worker = WorkerClient<ReadWorker>;

/** The worker for reads that would hold up the session list. It starts on demand, and stops when it is idle. */
export class SlowLane {
  readonly #newWorker: (events: ReadEvents) => Worker;
  readonly #receivers = new Map<number, (chunk: Uint8Array) => Promise<boolean>>();
  #worker: Worker;
  #stopping: Promise<unknown> = Promise.resolve();
  #calls = 0;
  #lastStream = 0;
  #idle: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(newWorker: (events: ReadEvents) => Worker) {
    this.#newWorker = newWorker;
    this.#worker = this.#nextWorker();
  }

  readonly call: Worker['call'] = (name, ...args) => {
    clearTimeout(this.#idle);
    this.#calls++;
    return this.#worker.call(name, ...args).finally(() => {
      if (--this.#calls === 0 && !this.#isClosed)
        this.#idle = setTimeout(() => this.#rest(), IDLE_MS).unref();
    });
  };

  /** Resolves at the first chunk, so that a read which fails before then is an ordinary error. Null if there is no answer. */
  stream(name: keyof Reads, args: unknown[]): Promise<Readable | null> {
    const id = ++this.#lastStream;
    // Whoever reads the stream gets its errors. Until then they must not be thrown.
    const output = new PassThrough().on('error', () => {});
    let startedAt: number | undefined;
    return new Promise((resolve, reject) => {
      this.#receivers.set(id, (chunk) => {
        startedAt ??= Date.now();
        resolve(output);
        return write(output, chunk, Math.min(STREAM_STALL_MS, startedAt + MAX_STREAM_MS - Date.now()));
      });
      this.call('stream', id, name, args)
        .then(
          () => (output.end(), resolve(null)),
          (error: Error) => (output.destroy(error), reject(error)),
        )
        .finally(() => this.#receivers.delete(id));
    });
  }

  async configure(settings: ReadSettings): Promise<void> {
    if (this.#worker.running) await this.call('configure', settings);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#idle);
    const worker = this.#worker;
    // Closing in good order would wait for the reads under way, and they change nothing.
    await Promise.all([this.#stopping, worker.stop(async () => this.#calls === 0 && worker.call('close'))]);
  }

  #nextWorker(): Worker {
    return this.#newWorker({ push: async (id, chunk) => this.#receivers.get(id)?.(chunk) ?? false });
  }

  #rest(): void {
    const worker = this.#worker;
    this.#worker = this.#nextWorker();
    this.#stopping = worker
      .stop(() => worker.call('close'))
      .catch((err: unknown) => log.warn({ err }, 'the worker for slow reads did not close'));
  }
}

/** Resolves to whether the chunk was taken in time. If not, the stream is destroyed. */
function write(output: PassThrough, chunk: Uint8Array, timeoutMs: number): Promise<boolean> {
  if (output.destroyed) return Promise.resolve(false);
  return new Promise((resolve) => {
    const giveUp = () => output.destroy(new AppError('unavailable', 'The answer was read too slowly.'));
    const timer = setTimeout(giveUp, timeoutMs).unref();
    function settle() {
      clearTimeout(timer);
      output.off('close', settle);
      resolve(!output.destroyed);
    }
    output.on('close', settle).write(chunk, settle);
  });
}
