import pLimit from 'p-limit';
import { LeaseLost, type Fence } from '../store/lease-store.js';

export interface LeaseDeps {
  name: string;
  number: number;
  /** Whether the lease was taken from a node that may have left its work unfinished. */
  tookOver: boolean;
  /** Until when, by `performance.now()`, no other node can take the lease. */
  safeUntil: number;
  renew(): Promise<void>;
  giveUp(how: 'release' | 'handOver'): Promise<void>;
}

/** This node's right to play one piece of work. */
export class Lease {
  readonly name: string;
  readonly number: number;
  readonly tookOver: boolean;
  readonly #deps: LeaseDeps;
  readonly #loss = new AbortController();
  readonly #serially = pLimit(1);
  #safeUntil: number;
  #commits = 0;

  constructor(deps: LeaseDeps) {
    this.#deps = deps;
    this.name = deps.name;
    this.number = deps.number;
    this.tookOver = deps.tookOver;
    this.#safeUntil = deps.safeUntil;
  }

  /** Aborts with `LeaseLost` when this node learns that it must stop the work. */
  get lost(): AbortSignal {
    return this.#loss.signal;
  }

  get isOverdue(): boolean {
    return performance.now() > this.#safeUntil;
  }

  /** Runs a write that the store refuses if another node has taken the lease. */
  commit(write: (fence: Fence) => Promise<void>): Promise<void> {
    return this.#serially(async () => {
      this.lost.throwIfAborted();
      try {
        await write({ name: this.name, number: this.number, commits: this.#commits });
        this.#commits++;
      } catch (error) {
        if (error instanceof LeaseLost) this.lose();
        throw error;
      }
    });
  }

  /** Call it just before anything is sent, since the process may have been frozen since its last commit. */
  async confirm(): Promise<void> {
    while (this.isOverdue && !this.lost.aborted) await this.#deps.renew();
    this.lost.throwIfAborted();
  }

  /** Takes in a renewal. `commits` is the store's count, or undefined if the lease is no longer this node's. */
  renewed(commits: number | undefined, safeUntil: number): void {
    // A commit that seemed to fail went through, so what this node has in memory is behind the store.
    const isBehind = (commits ?? 0) > this.#commits + this.#serially.activeCount;
    if (commits === undefined || isBehind) this.lose();
    else this.#safeUntil = Math.max(this.#safeUntil, safeUntil);
  }

  lose(): void {
    this.#loss.abort(new LeaseLost());
  }

  /** For work that is at rest. It never fails: a lease that is not renewed expires. */
  release(): Promise<void> {
    return this.#deps.giveUp('release');
  }

  /** For work that may be unfinished. Any node then resumes it, without waiting for the lease to expire. */
  handOver(): Promise<void> {
    return this.#deps.giveUp('handOver');
  }
}
