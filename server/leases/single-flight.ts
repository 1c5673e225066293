import { setTimeout as sleep } from 'node:timers/promises';
import type { Unsubscribe } from '../util/channel.js';
import type { AppError } from '../util/errors.js';
import { stopping } from '../util/failures.js';
import { hashToken } from '../util/tokens.js';
import { Lease } from './lease.js';
import type { Leases } from './leases.js';

/** How long shutdown waits for model calls in progress, since they are already paid for. */
const GRACE_MS = 3000;
const POLL_MS = 250;

export interface Flight {
  signal: AbortSignal;
  /** Another node was doing the same task. If it stored a result, that is the one to return. */
  waited: boolean;
}

/**
 * Runs at most one task per key, over all nodes, so that repeated clicks pay for one model call. Callers on one node
 * share the task's result. A caller on another node waits for it to end.
 */
export class SingleFlight<Result> {
  readonly #running = new Map<string, { result: Promise<Result>; controller: AbortController }>();
  readonly #leases: Leases;
  readonly #kind: string;
  readonly #unsubscribe: Unsubscribe;
  #closed = false;

  constructor(leases: Leases, kind: string) {
    this.#leases = leases;
    this.#kind = kind;
    // A task that died with its node is not started again until someone asks.
    this.#unsubscribe = leases.abandoned.subscribe((rows) => {
      for (const row of rows) if (row.name.startsWith(`${kind}:`)) leases.discard(row).catch(() => {});
    });
  }

  async has(key: string): Promise<boolean> {
    return this.#running.has(key) || (await this.#leases.heldElsewhere(this.#nameOf(key))) !== null;
  }

  /** Those that run on this node. */
  keys(): string[] {
    return [...this.#running.keys()];
  }

  /** `onChange` is called when the work begins and when it has ended. */
  async run(key: string, work: (flight: Flight) => Promise<Result>, onChange: () => void): Promise<Result> {
    const running = this.#running.get(key);
    if (running) return running.result;
    if (this.#closed) throw stopping();
    const controller = new AbortController();
    const result = this.#underLease(key, controller, work, onChange).finally(() => {
      this.#running.delete(key);
      onChange();
    });
    this.#running.set(key, { result, controller });
    return result;
  }

  abort(key: string, reason: AppError): void {
    this.#running.get(key)?.controller.abort(reason);
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#unsubscribe();
    const settled = Promise.allSettled([...this.#running.values()].map(({ result }) => result));
    await Promise.race([settled, sleep(GRACE_MS, undefined, { ref: false })]);
    for (const key of this.keys()) this.abort(key, stopping());
    await settled;
  }

  /** A key may be a session's id, which can be longer than the database can index. */
  #nameOf(key: string): string {
    return `${this.#kind}:${hashToken(key)}`;
  }

  async #underLease(
    key: string,
    controller: AbortController,
    work: (flight: Flight) => Promise<Result>,
    onBegin: () => void,
  ): Promise<Result> {
    const { signal } = controller;
    for (let waited = false; ; waited = true) {
      signal.throwIfAborted();
      const lease = await this.#leases.acquire(this.#nameOf(key));
      if (!(lease instanceof Lease)) {
        await sleep(POLL_MS);
        continue;
      }
      lease.lost.addEventListener('abort', () => controller.abort(lease.lost.reason));
      try {
        onBegin();
        return await work({ signal, waited });
      } finally {
        // If the task failed, this cancels any parallel call that it still has open.
        controller.abort();
        await lease.release();
      }
    }
  }
}
