import type { LiveRun } from '../../src/lib/protocol/run.js';
import type { Leases } from '../leases/leases.js';
import type { RunStore } from '../store/run-store.js';
import type { Unsubscribe } from '../util/channel.js';
import { isOutage } from '../util/errors.js';
import { log } from '../util/log.js';
import type { RunEvent } from './run-reader.js';
import { ticksOf, type Position, type Snapshot, type Tick } from './run-ticks.js';

export interface RunFollowerDeps {
  runId: string;
  leases: Leases;
  store: Pick<RunStore, 'summary'>;
  /** From the run's holder, or else from the store. Null if there is no such run. */
  snapshot(): Promise<Snapshot | null>;
}

/**
 * Follows a run whichever node plays it. When a tick is missing or the holder changes, it reads the whole run again,
 * so its listener sees one unbroken series of events.
 */
export class RunFollower {
  readonly #deps: RunFollowerDeps;
  readonly #subscriptions: Unsubscribe[] = [];
  #listener: (event: RunEvent) => void = () => {};
  #position: Position | null = null;
  #updatedAt = '';
  /** The ticks that arrive while a snapshot is being read. Null at other times. */
  #early: Tick[] | null = [];
  #readAgain = false;
  #readAt = 0;
  #closed = false;

  constructor(deps: RunFollowerDeps) {
    this.#deps = deps;
  }

  /** False if there is no such run. Close the follower whatever the outcome. */
  async start(open: (run: LiveRun) => (event: RunEvent) => void): Promise<boolean> {
    const { runId, leases } = this.#deps;
    const ticks = leases.bus.subscribe(ticksOf(runId), (tick) => this.#receive(tick));
    this.#subscriptions.push(
      ticks,
      leases.bus.missed.subscribe(() => void this.#reread()),
    );
    if (leases.isShared) {
      const timer = setInterval(() => void this.#compareWithStore(), leases.beatMs).unref();
      this.#subscriptions.push(() => clearInterval(timer));
    }
    await ticks.ready;
    const snapshot = await this.#deps.snapshot();
    if (!snapshot) return false;
    this.#listener = open(snapshot.run);
    this.#goOnFrom(snapshot);
    return true;
  }

  close(): void {
    this.#closed = true;
    this.#listener = () => {};
    for (const unsubscribe of this.#subscriptions.splice(0)) unsubscribe();
  }

  #receive(tick: Tick): void {
    if (this.#early) return void this.#early.push(tick);
    const position = this.#position;
    if (tick.lease === position?.lease && tick.count <= position.count + 1) {
      if (tick.count <= position.count) return;
      position.count = tick.count;
      this.#updatedAt = tick.updatedAt;
      return tick.events.forEach((event) => this.#listener(event));
    }
    // A holder that has just failed to give a snapshot is not asked again for every tick.
    const failedLately = !position && performance.now() - this.#readAt < this.#deps.leases.beatMs;
    if (tick.count === 0 || !failedLately) void this.#reread();
  }

  /** Finds commits whose ticks never came. While Redis is away, this is how viewers see the run go on. */
  async #compareWithStore(): Promise<void> {
    const summary = await this.#deps.store.summary(this.#deps.runId).catch(() => undefined);
    if (summary === null || (summary && summary.updatedAt > this.#updatedAt)) await this.#reread();
  }

  async #reread(): Promise<void> {
    if (this.#closed) return;
    if (this.#early) return void (this.#readAgain = true);
    this.#early = [];
    let reached = { position: null, updatedAt: this.#updatedAt } as Omit<Snapshot, 'run'>;
    try {
      const snapshot = await this.#deps.snapshot();
      if (!snapshot) this.#listener({ type: 'deleted' });
      // Ticks run ahead of the store, so its copy is news only if it has a later commit.
      else if (snapshot.position || snapshot.updatedAt > this.#updatedAt) {
        this.#listener({ type: 'reset', run: snapshot.run });
        reached = snapshot;
      }
    } catch (err) {
      if (!isOutage(err) && !this.#closed) log.error({ err }, 'a run could not be read for its viewers');
    }
    this.#goOnFrom(reached);
  }

  #goOnFrom({ position, updatedAt }: Omit<Snapshot, 'run'>): void {
    const [early, readAgain] = [this.#early ?? [], this.#readAgain];
    this.#position = position;
    this.#updatedAt = updatedAt;
    this.#readAt = performance.now();
    this.#early = null;
    this.#readAgain = false;
    for (const tick of early) {
      // A tick that had to be set aside has started another read, which makes the rest needless.
      if (!this.#early) this.#receive(tick);
    }
    if (readAgain && !this.#early) void this.#reread();
  }
}
