import { randomInt } from 'node:crypto';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { setTimeout as delay } from 'node:timers/promises';
import { topic, type Bus } from '../cluster/bus.js';
import { LeaseLost, type LeaseRow, type LeaseStore } from '../store/lease-store.js';
import { Channel, type Unsubscribe } from '../util/channel.js';
import { AppError, messageOf } from '../util/errors.js';
import { log } from '../util/log.js';
import { settlesWithin } from '../util/timeouts.js';
import { Lease } from './lease.js';

/** With a look for expired leases every 2 s, a dead node's work is taken over within 12 s. */
const DEFAULT_LEASE_SECONDS = 10;
const BEATS_A_LEASE = 5;
const MAX_TRIES = 5;

/** `fetch` and undici publish here just before they write a request to its socket. */
const SENDING = 'undici:client:sendHeaders';

/** Tells a node that still runs, but cannot reach the database, to stop. */
const TAKEN = topic<{ name: string; number: number }>('lease-taken');

export interface LeasesDeps {
  store: LeaseStore;
  bus: Bus;
  seconds: number;
}

/** Reads the value of `LOCKSTEP_LEASE_SECONDS`. */
export function leaseSeconds(given: string | undefined): number {
  const seconds = given ? Number(given) : DEFAULT_LEASE_SECONDS;
  if (seconds >= 1 && seconds <= 600) return seconds;
  throw new AppError('invalid', `LOCKSTEP_LEASE_SECONDS must be a number from 1 to 600, not "${given}".`);
}

/** Takes and renews this node's leases. The database alone decides who holds one, so Redis may be away. */
export class Leases {
  /** Fires after each renewal, with the leases whose work this node may take over. */
  readonly abandoned = new Channel<LeaseRow[]>();
  /** How long a lease lasts without a renewal. */
  readonly ms: number;
  readonly beatMs: number;
  readonly bus: Bus;
  readonly #store: LeaseStore;
  readonly #held = new Map<string, Lease>();
  readonly #timer: NodeJS.Timeout | undefined;
  readonly #unsubscribe: Unsubscribe;
  #tickedAt = performance.now();
  #reachedAt = performance.now();
  #patientUntil = 0;
  #beating = false;

  constructor({ store, bus, seconds }: LeasesDeps) {
    this.#store = store;
    this.bus = bus;
    this.ms = seconds * 1000;
    this.beatMs = this.ms / BEATS_A_LEASE;
    if (store.isShared) {
      this.#timer = setInterval(() => this.#tick(), this.beatMs).unref();
      subscribe(SENDING, this.#stopIfFrozen);
    }
    this.#unsubscribe = bus.subscribe(TAKEN, ({ name, number }) => {
      const lease = this.#held.get(name);
      if (lease?.number === number) lease.lose();
    });
  }

  /** How many leases this node holds. */
  get held(): number {
    return this.#held.size;
  }

  get isShared(): boolean {
    return this.#store.isShared;
  }

  /** Takes a lease, or returns the row of its holder. Do not call it for a name that this node is taking or holds. */
  async acquire(name: string): Promise<Lease | LeaseRow> {
    const node = this.bus.nodeId;
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const previous = await this.#store.get(name);
      if (previous && previous.node !== node && !this.#isAbandoned(previous)) return previous;
      const number = randomInt(2 ** 48 - 1);
      const safeUntil = this.#safeUntil();
      if (!(await this.#store.take({ name, node, number }, this.ms, previous))) continue;

      if (previous?.state === 'expired' && previous.node !== node) {
        log.warn(
          { lease: name, from: previous.node },
          'took over from a node that stopped renewing its lease',
        );
        this.bus.publish(TAKEN, { name, number: previous.number });
      }
      const lease: Lease = new Lease({
        ...{ name, number, safeUntil },
        tookOver: previous !== null,
        renew: () => this.#renew([lease]),
        giveUp: (how) => this.#giveUp(lease, how),
      });
      this.#held.set(name, lease);
      return lease;
    }
    throw new LeaseLost();
  }

  /** The row of a lease that another node holds now. */
  async heldElsewhere(name: string): Promise<LeaseRow | null> {
    const row = this.isShared ? await this.#store.get(name) : null;
    return row && row.node !== this.bus.nodeId && !this.#isAbandoned(row) ? row : null;
  }

  /** Removes an abandoned lease whose work nobody resumes. */
  discard({ name, number }: LeaseRow): Promise<void> {
    return this.#store.release(name, number);
  }

  /** For a restored database, whose leases are those of the original. Those of a fresh backup first have to expire. */
  async discardAbandoned(): Promise<void> {
    const deadline = performance.now() + this.ms + this.beatMs;
    const isUnheard = ({ node }: LeaseRow) => node !== this.bus.nodeId && !this.bus.nodes.includes(node);
    while (performance.now() < deadline && (await this.#store.held()).some(isUnheard))
      await delay(this.beatMs);
    for (const row of await this.#store.abandoned()) await this.discard(row);
  }

  close(): void {
    clearInterval(this.#timer);
    unsubscribe(SENDING, this.#stopIfFrozen);
    this.#unsubscribe();
  }

  /** It ends a beat early, which leaves time for whatever is sent just before. */
  #safeUntil(): number {
    return this.isShared ? performance.now() + this.ms - this.beatMs : Infinity;
  }

  /** When the database has been away, every lease has expired. The nodes that are alive get time to renew theirs. */
  #isAbandoned({ state }: LeaseRow): boolean {
    const now = performance.now();
    const isPatient = now < this.#patientUntil || now - this.#reachedAt > this.ms / 2;
    return state === 'handedOver' || (state === 'expired' && !isPatient);
  }

  /**
   * A process that wakes with overdue leases drops them before it sends anything. Asking the database first would give
   * a turn time to go on, though another node may have marked it interrupted.
   */
  readonly #stopIfFrozen = (): void => {
    if (performance.now() - this.#tickedAt <= 2 * this.beatMs) return;
    for (const lease of [...this.#held.values()]) if (lease.isOverdue) lease.lose();
  };

  #tick(): void {
    this.#stopIfFrozen();
    this.#tickedAt = performance.now();
    if (this.#beating) return;
    this.#beating = true;
    const beat = this.#beat().catch((error: unknown) =>
      log.debug(`Leases were not renewed: ${messageOf(error)}`),
    );
    // A connection can hang, and the next beat then takes another.
    void settlesWithin(beat, 2 * this.beatMs).then(() => (this.#beating = false));
  }

  async #beat(): Promise<void> {
    if (this.#held.size > 0) await this.#renew([...this.#held.values()]);
    const rows = await this.#store.abandoned();
    const now = performance.now();
    if (now - this.#reachedAt > this.ms / 2) this.#patientUntil = now + this.ms / 2;
    this.#reachedAt = now;
    this.abandoned.publish(rows.filter((row) => this.#isAbandoned(row) && !this.#held.has(row.name)));
  }

  async #renew(leases: Lease[]): Promise<void> {
    const safeUntil = this.#safeUntil();
    const numbers = leases.map(({ number }) => number);
    const commits = await this.#store.renew(this.bus.nodeId, numbers, this.ms);
    for (const lease of leases) lease.renewed(commits.get(lease.number), safeUntil);
  }

  async #giveUp({ name, number }: Lease, how: 'release' | 'handOver'): Promise<void> {
    if (this.#held.get(name)?.number === number) this.#held.delete(name);
    const givingUp = this.#store[how](name, number);
    await givingUp.catch((error: unknown) => log.debug(`A lease is left to expire: ${messageOf(error)}`));
  }
}
