import { log } from './log.js';

export type Unsubscribe = () => void;

type Listener<Event> = (event: Event) => void;

function add<Item>(set: Set<Item>, item: Item): Unsubscribe {
  set.add(item);
  return () => set.delete(item);
}

function tell<Event>(listeners: Listener<Event>[], event: Event): void {
  for (const listener of listeners) {
    try {
      listener(event);
    } catch (err) {
      log.error({ err }, 'a listener failed');
    }
  }
}

/**
 * A typed event emitter. A listener that throws is logged, and affects neither the publisher nor other listeners.
 * Its events stay on this node, unless it is given to `Bus.share`.
 */
export class Channel<Event> {
  readonly #listeners = new Set<Listener<Event>>();
  readonly #ownListeners = new Set<Listener<Event>>();
  readonly #missListeners = new Set<Listener<void>>();

  get size(): number {
    return this.#listeners.size + this.#ownListeners.size;
  }

  subscribe(listener: Listener<Event>): Unsubscribe {
    return add(this.#listeners, listener);
  }

  /** Hears only what was published on this node. It is for work that must be done once, and not by every node. */
  subscribeOwn(listener: Listener<Event>): Unsubscribe {
    return add(this.#ownListeners, listener);
  }

  /** Hears that some of the other nodes' events may have been lost. */
  onMissed(listener: () => void): Unsubscribe {
    return add(this.#missListeners, listener);
  }

  publish(event: Event): void {
    tell([...this.#ownListeners, ...this.#listeners], event);
  }

  /** Passes on an event that the other nodes have too. */
  deliver(event: Event): void {
    tell([...this.#listeners], event);
  }

  reportMissed(): void {
    tell([...this.#missListeners], undefined);
  }
}
