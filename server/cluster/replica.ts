import type { Unsubscribe } from '../util/channel.js';
import { topic, type Bus, type Topic } from './bus.js';

type Message<Change> =
  | { type: 'change'; change: Change }
  /** With `asks`, the others answer with theirs. */
  | { type: 'whole'; change: Change; asks: boolean }
  | { type: 'gone' };

export interface ReplicaDeps<Change> {
  /** All that this node contributes, as one change. */
  whole(): Change;
  /** With `isWhole`, the change replaces what that node contributed before. */
  apply(change: Change, from: string, isWhole: boolean): void;
  forget(nodeId: string): void;
}

/**
 * Keeps state that is not stored in step between the nodes that have it open. Each node sends its own part, and all
 * of it again whenever a change may have been lost. A node's part goes with the node.
 */
export class Replica<Change> {
  /** Resolves once the other nodes' parts have been applied. */
  readonly ready: Promise<void>;
  readonly #bus: Bus;
  readonly #topic: Topic<Message<Change>>;
  readonly #deps: ReplicaDeps<Change>;
  readonly #subscriptions: Unsubscribe[];

  constructor(bus: Bus, name: string, deps: ReplicaDeps<Change>) {
    this.#bus = bus;
    this.#topic = topic(name);
    this.#deps = deps;
    const subscription = bus.subscribe(this.#topic, (message, from) => {
      if (from !== bus.nodeId) this.#receive(message, from);
    });
    this.#subscriptions = [
      subscription,
      bus.departures.subscribe((nodeId) => deps.forget(nodeId)),
      bus.missed.subscribe(() => this.#sendWhole(true)),
    ];
    this.ready = subscription.ready.then(() => {
      this.#sendWhole(true);
      return bus.catchUp();
    });
  }

  send(change: Change): void {
    this.#publish({ type: 'change', change });
  }

  close(): void {
    this.#publish({ type: 'gone' });
    for (const unsubscribe of this.#subscriptions.splice(0)) unsubscribe();
  }

  #sendWhole(asks: boolean): void {
    if (this.#bus.isShared) this.#publish({ type: 'whole', change: this.#deps.whole(), asks });
  }

  #publish(message: Message<Change>): void {
    if (this.#subscriptions.length > 0) this.#bus.publish(this.#topic, message);
  }

  #receive(message: Message<Change>, from: string): void {
    if (message.type === 'gone') return this.#deps.forget(from);
    this.#deps.apply(message.change, from, message.type === 'whole');
    if (message.type === 'whole' && message.asks) this.#sendWhole(false);
  }
}
