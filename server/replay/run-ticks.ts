import type { LiveRun } from '../../src/lib/protocol/run.js';
import { topic, type Bus, type Topic } from '../cluster/bus.js';
import type { ActiveRun } from './active-run.js';
import type { RunEvent } from './run-reader.js';
import { liveRunOf } from './run-view.js';

/** A place in the ticks of one lease. A new holder announces itself with an empty tick of count 0. */
export interface Position {
  lease: number;
  count: number;
}

export interface Tick extends Position {
  events: RunEvent[];
  /** The time of the run's last commit, which differs for every commit. */
  updatedAt: string;
}

export interface Snapshot {
  run: LiveRun;
  updatedAt: string;
  /** Null if the run was read from the store. */
  position: Position | null;
}

export const ticksOf = (runId: string): Topic<Tick> => topic(`run:${runId}`);

/** Publishes a held run's changes to the nodes whose viewers follow it, this one included. */
export class RunTicks {
  readonly #run: ActiveRun;
  readonly #bus: Bus;
  #count = 0;
  #unsent: RunEvent[] = [];
  #isFollowed = false;

  constructor(run: ActiveRun, bus: Bus) {
    this.#run = run;
    this.#bus = bus;
    this.#publish([]);
  }

  /** The run as it is now. Ticks begin with the first snapshot, so a run that nobody watches costs none. */
  snapshot(): Snapshot {
    if (!this.#isFollowed) this.#run.events.subscribe((event) => this.#add(event));
    this.#isFollowed = true;
    this.#flush();
    const { record, questions, lease } = this.#run;
    const position = { lease: lease.number, count: this.#count };
    return { run: liveRunOf(record, questions), updatedAt: record.head.updatedAt, position };
  }

  /** What happens together shares a tick. Nothing waits for a timer here, since each viewer's room has its own. */
  #add(event: RunEvent): void {
    if (this.#unsent.push(event) === 1) process.nextTick(() => this.#flush());
  }

  #flush(): void {
    if (this.#unsent.length === 0) return;
    this.#count++;
    this.#publish(this.#unsent.splice(0));
  }

  #publish(events: RunEvent[]): void {
    const { id, record, lease } = this.#run;
    if (lease.lost.aborted) return;
    const tick = { lease: lease.number, count: this.#count, events, updatedAt: record.head.updatedAt };
    this.#bus.publish(ticksOf(id), tick);
  }
}
