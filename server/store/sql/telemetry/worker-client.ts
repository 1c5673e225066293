import type { Worker } from 'node:worker_threads';
import { codeOf, AppError, messageOf } from '../../../util/errors.js';
import { stopping } from '../../../util/failures.js';
import { startWorker } from '../../../util/launch.js';
import { log } from '../../../util/log.js';
import { connectToWorker, type Rpc } from '../../../util/worker-rpc.js';

/** Turns SQLite's disk and corruption errors into ones that tell the user what to do. Workers apply it to replies. */
export function explainDatabaseError(error: unknown): unknown {
  const code = codeOf(error) ?? '';
  if (/^(SQLITE_(FULL|BUSY|IOERR|NOMEM|CANTOPEN|READONLY)|ENOSPC)/.test(code)) {
    const advice = 'Check the free space on its disk, then retry.';
    const problem = `The telemetry database could not be used (${messageOf(error)}).`;
    return new AppError('unavailable', `${problem} ${advice}`);
  }
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code)) {
    return new AppError('unavailable', 'The telemetry database is damaged. Restore it from a backup.');
  }
  return error;
}

export const workerStopped = (): AppError =>
  new AppError('unavailable', 'The telemetry worker stopped before it answered. Retry.');

/** Every call in flight gets this, and only one of them need be the cause. */
const workerOutOfMemory = (): AppError =>
  new AppError(
    'unavailable',
    'The telemetry worker ran out of memory before it answered. Retry. If it happens again, this request needs a larger heap: set --max-old-space-size in NODE_OPTIONS.',
  );

interface WorkerClientDeps {
  module: URL;
  /** Called at each start. The worker reads the result as `workerData`. */
  data: () => unknown;
  /** The functions that the worker may call. */
  functions?: object;
  /** Called after the worker has died of an error, such as running out of memory. */
  onCrash?: () => void;
}

/** Calls a worker thread. The thread starts at the first call, and is replaced at the next call if it dies. */
export class WorkerClient<Api extends object> {
  readonly #deps: WorkerClientDeps;
  #thread: { worker: Worker; rpc: Rpc<Api> } | undefined;
  #stopped = false;

  constructor(deps: WorkerClientDeps) {
    this.#deps = deps;
  }

  get running(): boolean {
    return this.#thread !== undefined;
  }

  readonly call: Rpc<Api>['$call'] = (name, ...args) =>
    new Promise((resolve) => {
      if (this.#stopped) throw stopping();
      resolve((this.#thread ??= this.#start()).rpc.$call(name, ...args));
    });

  /** Refuses further calls, and ends a running worker once `lastCall` has settled. */
  async stop(lastCall: () => Promise<unknown>): Promise<void> {
    const last = this.running && !this.#stopped && lastCall();
    this.#stopped = true;
    try {
      await last;
    } finally {
      await this.#thread?.worker.terminate();
    }
  }

  #start(): { worker: Worker; rpc: Rpc<Api> } {
    const { module, data, functions, onCrash } = this.#deps;
    const worker = startWorker(module, { workerData: data() });
    const onExit = (err: Error | undefined) => {
      if (err) log.error({ err }, 'a telemetry worker failed');
      this.#thread = undefined;
      if (err) onCrash?.();
      return codeOf(err) === 'ERR_WORKER_OUT_OF_MEMORY' ? workerOutOfMemory() : workerStopped();
    };
    return { worker, rpc: connectToWorker<Api>(worker, { functions, onExit }) };
  }
}
