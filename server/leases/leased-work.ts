import { method, NoAnswer, type Method } from '../cluster/bus.js';
import { LeaseLost, type LeaseRow } from '../store/lease-store.js';
import type { Unsubscribe } from '../util/channel.js';
import { AppError, found, isOutage, messageOf, Outage } from '../util/errors.js';
import { log } from '../util/log.js';
import { Lease } from './lease.js';
import type { Leases } from './leases.js';

/** A command may wait for agents or the judge. The bus gives up much sooner on a node that has gone silent. */
const COMMAND_TIMEOUT_MS = 10 * 60_000;
const READ_TIMEOUT_MS = 2000;
const MAX_TRIES = 3;
/** Work is kept in memory for this many lease times after its last use. */
const IDLE_LEASES = 3;

/** A run, experiment or job in the memory of the node that holds its lease. */
export interface Work {
  /** Goes on with what is unfinished. `tookOver` says that another holder left it so. */
  resume(tookOver: boolean): Promise<void>;
  /** Reads again what other nodes would have told it, since their messages may have been lost. */
  recheck?(): void;
  /** Whether nothing is under way, so that the lease can go. It is asked only after an idle spell of `idleMs`. */
  isAtRest(idleMs: number): boolean;
  close(): Promise<void>;
}

export interface LeasedWorkDeps<W extends Work> {
  /** Names the leases, and the work in messages. */
  kind: string;
  leases: Leases;
  /** Null if there is no such work. */
  open(id: string, lease: Lease): Promise<W | null>;
  /** Deletes work that has been closed. */
  remove?(work: W, lease: Lease): Promise<void>;
}

type Methods<W> = {
  [Name in keyof W]: W[Name] extends (...args: never[]) => unknown ? Name : never;
}[keyof W];
type Args<F> = F extends (...args: infer Given) => unknown ? Given : never;
type Result<F> = F extends (...args: never[]) => infer Returned ? Awaited<Returned> : never;

/** A method of the work with its arguments, or the order to delete it. */
type Order<W> = { name: Methods<W>; args: unknown[] } | 'delete';
type Request<W> = { id: string; number: number; order: Order<W> };
type Reply = { result: unknown } | { outage: string } | 'moved';

interface Held<W> {
  work: W;
  lease: Lease;
  calls: number;
  usedAt: number;
  needsResume: boolean;
}

/**
 * All the work of one kind. A call runs on the node that holds the work's lease, and takes the lease if it is free.
 * Arguments and results may cross the bus, so they must be plain data.
 */
export class LeasedWork<W extends Work> {
  readonly #deps: LeasedWorkDeps<W>;
  readonly #method: Method<Request<W>, Reply>;
  readonly #held = new Map<string, Held<W>>();
  /** The work that is being opened or closed. Everything else that concerns it waits. */
  readonly #changing = new Map<string, Promise<unknown>>();
  readonly #resuming = new Set<string>();
  readonly #sweeper: NodeJS.Timeout;
  readonly #subscriptions: Unsubscribe[];
  #closed = false;

  constructor(deps: LeasedWorkDeps<W>) {
    const { bus, ms } = deps.leases;
    this.#deps = deps;
    this.#method = method(`leased:${deps.kind}`);
    this.#sweeper = setInterval(() => this.#sweep(), ms).unref();
    this.#subscriptions = [
      bus.missed.subscribe(() => this.#held.forEach(({ work }) => work.recheck?.())),
      bus.answer(this.#method, (request) =>
        // An error loses its code on the bus, and the caller needs to know whether to try again.
        this.#serve(request).catch((error: unknown) =>
          isOutage(error) ? { outage: messageOf(error) } : Promise.reject(error),
        ),
      ),
    ];
  }

  /** Resumes those of `ids` that no other node holds, and from now on takes over what other nodes abandon. */
  async resume(ids: string[]): Promise<void> {
    this.#subscriptions.push(this.#deps.leases.abandoned.subscribe((rows) => this.#takeOver(rows)));
    for (const id of ids) await this.#resume(id);
  }

  /** Stores new work and starts it here. Its lease comes first, so that it is taken over if this node dies. */
  async create(id: string, store: () => Promise<void>): Promise<void> {
    await this.#take(id, store);
    await this.#resume(id);
  }

  /** The work, if this node has it in memory. */
  local(id: string): W | undefined {
    return this.#held.get(id)?.work;
  }

  /** Like `local`, but first takes the lease if no other node holds it. */
  async claim(id: string): Promise<W | undefined> {
    const place = await this.#take(id);
    return place && 'work' in place ? place.work : undefined;
  }

  call<Name extends Methods<W>>(id: string, name: Name, ...args: Args<W[Name]>): Promise<Result<W[Name]>> {
    return this.#send(id, { name, args }) as Promise<Result<W[Name]>>;
  }

  async delete(id: string): Promise<void> {
    await this.#send(id, 'delete');
  }

  /** Like `call`, but takes no lease. Undefined if no holder answers, so that the caller can read the store instead. */
  async ask<Name extends Methods<W>>(
    id: string,
    name: Name,
    ...args: Args<W[Name]>
  ): Promise<Result<W[Name]> | undefined> {
    const { leases } = this.#deps;
    const order = { name, args };
    while (this.#changing.has(id)) await this.#changing.get(id);
    const held = this.#held.get(id);
    let reply: Reply = 'moved';
    if (held) reply = await this.#serve({ id, number: held.lease.number, order });
    else {
      const row = await leases.heldElsewhere(this.#nameOf(id));
      if (row && leases.bus.nodes.includes(row.node))
        reply = await this.#forward(row, id, order, READ_TIMEOUT_MS).catch(() => 'moved' as const);
    }
    return reply !== 'moved' && 'result' in reply ? (reply.result as Result<W[Name]>) : undefined;
  }

  /** Stops all the work, and leaves it to other nodes or to the next start. */
  async close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#sweeper);
    await Promise.all(this.#changing.values());
    await Promise.all([...this.#held].map(([id, held]) => this.#letGo(id, held, 'handOver')));
    for (const unsubscribe of this.#subscriptions.splice(0)) unsubscribe();
  }

  #nameOf(id: string): string {
    return `${this.#deps.kind}:${id}`;
  }

  async #send(id: string, order: Order<W>): Promise<unknown> {
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const place = found(await this.#take(id), `${this.#deps.kind} "${id}"`);
      const reply = await ('work' in place
        ? this.#serve({ id, number: place.lease.number, order })
        : this.#forward(place, id, order, COMMAND_TIMEOUT_MS));
      if (reply === 'moved') continue;
      if ('outage' in reply) throw new Outage(reply.outage);
      return reply.result;
    }
    throw new LeaseLost();
  }

  #forward({ node, number }: LeaseRow, id: string, order: Order<W>, timeoutMs: number): Promise<Reply> {
    return this.#deps.leases.bus
      .request(node, this.#method, { id, number, order }, timeoutMs)
      .catch((cause: unknown) => {
        throw cause instanceof NoAnswer ? new Outage(cause.message, { cause }) : cause;
      });
  }

  /** A request names the lease that it was sent to, so one that waited in a frozen node is not run under a later lease. */
  async #serve({ id, number, order }: Request<W>): Promise<Reply> {
    while (this.#changing.has(id)) await this.#changing.get(id);
    const held = this.#held.get(id);
    if (held?.lease.number !== number) return 'moved';
    if (order === 'delete') {
      const { work, lease } = held;
      return { result: await this.#letGo(id, held, 'release', async () => this.#deps.remove?.(work, lease)) };
    }
    held.calls++;
    try {
      return { result: await (held.work[order.name] as (...args: unknown[]) => unknown)(...order.args) };
    } finally {
      held.calls--;
      held.usedAt = Date.now();
    }
  }

  /** The work in this node's memory, the lease of another node, or null if there is no such work. */
  async #take(id: string, store?: () => Promise<void>): Promise<Held<W> | LeaseRow | null> {
    while (this.#changing.has(id)) await this.#changing.get(id);
    if (this.#closed) throw new Outage('Lockstep is stopping.');
    return this.#held.get(id) ?? this.#change(id, () => this.#open(id, store));
  }

  async #open(id: string, store?: () => Promise<void>): Promise<Held<W> | LeaseRow | null> {
    const lease = await this.#deps.leases.acquire(this.#nameOf(id));
    if (!(lease instanceof Lease)) return lease;
    let work: W | null;
    try {
      await store?.();
      work = await this.#deps.open(id, lease);
    } catch (error) {
      // Any other failure would only be repeated by each node in turn.
      await (isOutage(error) ? lease.handOver() : lease.release());
      throw error;
    }
    if (!work) return lease.release().then(() => null);
    const held = { work, lease, calls: 0, usedAt: Date.now(), needsResume: lease.tookOver || !!store };
    this.#held.set(id, held);
    const onLost = () => void this.#letGoLost(id, held);
    if (lease.lost.aborted) onLost();
    else lease.lost.addEventListener('abort', onLost);
    return held;
  }

  async #letGoLost(id: string, held: Held<W>): Promise<void> {
    do await this.#changing.get(id);
    while (this.#changing.has(id));
    if (this.#held.get(id) === held)
      log.warn({ lease: held.lease.name }, 'lost a lease, and stopped its work');
    await this.#letGo(id, held, 'handOver');
  }

  async #letGo(
    id: string,
    held: Held<W>,
    how: 'release' | 'handOver',
    then?: () => Promise<void>,
  ): Promise<void> {
    if (this.#held.get(id) !== held) return;
    this.#held.delete(id);
    await this.#change(id, async () => {
      await held.work.close().catch((err: unknown) => log.warn({ err, id }, 'work did not close cleanly'));
      try {
        await then?.();
      } catch (error) {
        await held.lease.handOver();
        throw error;
      }
      await held.lease[how]();
    });
  }

  #change<Changed>(id: string, change: () => Promise<Changed>): Promise<Changed> {
    const changing = change().finally(() => this.#changing.delete(id));
    this.#changing.set(
      id,
      changing.catch(() => {}),
    );
    return changing;
  }

  async #resume(id: string): Promise<void> {
    if (this.#resuming.has(id)) return;
    this.#resuming.add(id);
    try {
      const held = await this.#take(id);
      if (!held || !('work' in held)) return;
      await held.work.resume(held.lease.tookOver);
      held.needsResume = false;
    } finally {
      this.#resuming.delete(id);
    }
  }

  /** A command may have taken an abandoned lease first, and its work must be resumed all the same. */
  #takeOver(rows: LeaseRow[]): void {
    const prefix = this.#nameOf('');
    const ids = [
      ...rows.flatMap(({ name }) => (name.startsWith(prefix) ? name.slice(prefix.length) : [])),
      ...[...this.#held].flatMap(([id, { needsResume }]) => (needsResume ? id : [])),
    ];
    for (const id of ids) {
      this.#resume(id).catch((err: unknown) => {
        if (!(err instanceof AppError))
          log.error({ err, lease: prefix + id }, 'work could not be taken over');
      });
    }
  }

  #sweep(): void {
    const { ms, isShared } = this.#deps.leases;
    for (const [id, held] of this.#held) {
      const idleMs = Date.now() - held.usedAt;
      const isWanted = held.calls > 0 || (held.needsResume && isShared) || idleMs < IDLE_LEASES * ms;
      if (!isWanted && held.work.isAtRest(idleMs)) void this.#letGo(id, held, 'release');
    }
  }
}
