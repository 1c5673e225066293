import { availableParallelism } from 'node:os';
import type { Worker } from 'node:worker_threads';
import { workerStopped } from '../../store/sql/telemetry/worker-client.js';
import type { OtlpPayload } from '../../store/telemetry-store.js';
import { AppError, codeOf } from '../../util/errors.js';
import { startWorker } from '../../util/launch.js';
import { log } from '../../util/log.js';
import { connectToWorker, type Rpc } from '../../util/worker-rpc.js';
import { MIB } from '../limits.js';
import type { PrepareSettings } from './prepare.js';
import type { PrepareWorker } from './prepare-worker.js';

const PREPARE_WORKER = new URL('./prepare-worker.js', import.meta.url);

/** One core is left to the writer, which more threads than this would outrun. */
const MAX_THREADS = Math.max(1, Math.min(3, availableParallelism() - 1));
/** A thread has its next request at hand, so that it never waits for the main thread. */
const JOBS_PER_THREAD = 2;
/** Preparing pauses while this much is prepared and not yet committed. */
const MAX_HELD_BYTES = 32 * MIB;
/** A request of this size could exhaust a heap, so the writer never prepares it. */
const LARGE_BYTES = 4 * MIB;
/** A thread starts once this much is waiting. Lighter traffic is not worth its memory. */
const BUSY_BYTES = MIB / 4;
const IDLE_MS = 10_000;

interface Job {
  payload: OtlpPayload;
  settings: PrepareSettings;
  /** What it counts for against `MAX_HELD_BYTES`, once it has begun. */
  held: number | null;
  resolve(prepared: Uint8Array): void;
  reject(error: unknown): void;
}

interface Thread {
  worker: Worker;
  rpc: Rpc<PrepareWorker>;
  /** The first is in progress. */
  jobs: Job[];
  isReady: boolean;
  idleTimer?: NodeJS.Timeout;
}

/** The size of a body once it is inflated, as its gzip trailer gives it. */
function inflatedSize({ gzip, body }: OtlpPayload): number {
  if (!gzip || body.length < 4) return body.length;
  return Math.max(body.length, new DataView(body.buffer, body.byteOffset).getUint32(body.length - 4, true));
}

/** Threads that prepare requests while the writer commits others. They start under load, and stop when idle. */
export class PreparePool {
  readonly #threads = new Set<Thread>();
  readonly #queue: Job[] = [];
  #heldBytes = 0;
  readonly #idSecret: string | undefined;

  constructor(idSecret: string | undefined) {
    this.#idSecret = idSecret;
  }

  /**
   * Whether to prepare a request here, when `bytesAhead` are waiting before it. If not, the writer does: it has nothing
   * else to do, or no thread is ready yet.
   */
  takes(payload: OtlpPayload, bytesAhead: number): boolean {
    const size = inflatedSize(payload);
    if (size >= LARGE_BYTES) return true;
    if (bytesAhead === 0) return false;
    if (this.#threads.size === 0 && bytesAhead + size >= BUSY_BYTES) this.#start();
    return [...this.#threads].some(({ isReady }) => isReady);
  }

  /** Prepares a request, and counts it as held until `commit` has settled. */
  async prepare<Result>(
    payload: OtlpPayload,
    { redact, sessionKeys }: PrepareSettings,
    commit: (prepared: Promise<Uint8Array>) => Promise<Result>,
  ): Promise<Result> {
    let job!: Job;
    const prepared = new Promise<Uint8Array>((resolve, reject) => {
      job = { payload, settings: { redact, sessionKeys }, held: null, resolve, reject };
    });
    this.#queue.push(job);
    this.#dispatch();
    try {
      return await commit(prepared);
    } finally {
      this.#hold(job, 0);
      this.#dispatch();
    }
  }

  /** Call once every request has settled. */
  async close(): Promise<void> {
    await Promise.all([...this.#threads].map((thread) => this.#stop(thread)));
  }

  #hold(job: Job, bytes: number): void {
    this.#heldBytes += bytes - (job.held ?? 0);
    job.held = bytes;
  }

  #dispatch(): void {
    for (let job; (job = this.#queue[0]);) {
      // A job that lost its thread goes first regardless, because those that are held wait for it.
      if (job.held === null && this.#heldBytes >= MAX_HELD_BYTES) return;
      const thread = this.#freeThread();
      if (!thread) return;
      this.#queue.shift();
      this.#hold(job, inflatedSize(job.payload));
      void this.#run(thread, job);
    }
  }

  #freeThread(): Thread | undefined {
    const threads = [...this.#threads];
    const [quietest] = threads.filter(({ isReady }) => isReady).sort((a, b) => a.jobs.length - b.jobs.length);
    if (quietest && quietest.jobs.length < JOBS_PER_THREAD) return quietest;
    if (threads.length < MAX_THREADS && threads.every(({ isReady }) => isReady)) this.#start();
    return undefined;
  }

  async #run(thread: Thread, job: Job): Promise<void> {
    clearTimeout(thread.idleTimer);
    thread.jobs.push(job);
    try {
      const prepared = await thread.rpc.$call('prepare', job.payload, job.settings);
      this.#hold(job, prepared.length);
      job.resolve(prepared);
    } catch (error) {
      // The jobs of a thread that died have been dealt with.
      if (this.#threads.has(thread)) job.reject(error);
    }
    thread.jobs = thread.jobs.filter((other) => other !== job);
    this.#rest(thread);
  }

  #rest(thread: Thread): void {
    this.#dispatch();
    if (thread.jobs.length === 0)
      thread.idleTimer = setTimeout(() => void this.#stop(thread), IDLE_MS).unref();
  }

  #start(): void {
    const worker = startWorker(PREPARE_WORKER, { workerData: this.#idSecret });
    const rpc = connectToWorker<PrepareWorker>(worker, { onExit: (crash) => this.#lose(thread, crash) });
    const thread: Thread = { worker, rpc, jobs: [], isReady: false };
    this.#threads.add(thread);
    rpc.$call('ready').then(
      () => {
        thread.isReady = true;
        this.#rest(thread);
      },
      () => {},
    );
  }

  async #stop(thread: Thread): Promise<void> {
    clearTimeout(thread.idleTimer);
    this.#threads.delete(thread);
    await thread.worker.terminate();
  }

  /** Fails the one request that the thread was working on, or starting for. Another thread gets the rest. */
  #lose(thread: Thread, crash: Error | undefined): Error {
    const stopped = workerStopped();
    if (!this.#threads.delete(thread)) return stopped;
    if (crash) log.error({ err: crash }, 'a telemetry worker failed');
    const [failed, ...rest] = thread.isReady ? thread.jobs : this.#queue.splice(0, 1);
    const tooLarge = 'The request needs more memory than Lockstep has. Send smaller batches.';
    const isTooLarge = thread.isReady && codeOf(crash) === 'ERR_WORKER_OUT_OF_MEMORY';
    failed?.reject(isTooLarge ? new AppError('too_large', tooLarge) : stopped);
    this.#queue.unshift(...rest);
    this.#dispatch();
    return stopped;
  }
}
