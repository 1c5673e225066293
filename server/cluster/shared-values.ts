import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { Channel, type Unsubscribe } from '../util/channel.js';
import { messageOf } from '../util/errors.js';
import { log } from '../util/log.js';
import { method, type Bus } from './bus.js';

export const POLL_MS = 1000;

const REFRESH = method<void, void>('values:refresh');

export interface StoredValue {
  name: string;
  value: string;
  /** Grows with each change. */
  version: number;
}

export interface ValueStore {
  versions(): Promise<Omit<StoredValue, 'value'>[]>;
  get(names: string[]): Promise<StoredValue[]>;
  /** Changes a value, with no other change in between, and returns it. `change` may be called again. */
  update(name: string, change: (value: string | undefined) => string): Promise<string>;
}

/** A few small values in the database, of which each node keeps a copy. Nodes poll for changes, and so need no Redis. */
export class SharedValues {
  /** The name of a value that has changed. */
  readonly changes = new Channel<string>();
  readonly #store: ValueStore;
  readonly #bus: Bus;
  readonly #copies = new Map<string, StoredValue>();
  readonly #oneAtATime = pLimit(1);
  readonly #timer = setInterval(() => this.#poll(), POLL_MS).unref();
  readonly #stopAnswering: Unsubscribe;

  constructor(store: ValueStore, bus: Bus) {
    this.#store = store;
    this.#bus = bus;
    this.#stopAnswering = bus.answer(REFRESH, () => this.refresh());
  }

  get(name: string): string | undefined {
    return this.#copies.get(name)?.value;
  }

  /** Resolves once the other nodes have the new value, or have had the time to poll for it. */
  async update(name: string, change: (value: string | undefined) => string): Promise<void> {
    let hasChanged = false;
    await this.#store.update(name, (value) => {
      const next = change(value);
      hasChanged = next !== value;
      return next;
    });
    const { nodes, connected } = this.#bus;
    const polled = performance.now() + 1.5 * POLL_MS;
    await this.refresh();
    if (!hasChanged) return;
    const confirmed = await this.#bus.gather(REFRESH, undefined);
    if (!connected || confirmed.length < nodes.length) await sleep(Math.max(0, polled - performance.now()));
  }

  refresh(): Promise<void> {
    return this.#oneAtATime(async () => {
      const changed = (await this.#store.versions())
        .filter(({ name, version }) => this.#copies.get(name)?.version !== version)
        .map(({ name }) => name);
      if (changed.length === 0) return;
      for (const stored of await this.#store.get(changed)) this.#copies.set(stored.name, stored);
      for (const name of changed) this.changes.publish(name);
    });
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    this.#stopAnswering();
    await this.#oneAtATime(() => {});
  }

  #poll(): void {
    if (this.#oneAtATime.activeCount > 0) return;
    this.refresh().catch((error: unknown) =>
      log.debug({ reason: messageOf(error) }, 'could not poll for changes'),
    );
  }
}
