import type { Actor } from '../../src/lib/protocol/access.js';
import { isGuest } from '../access/caller.js';
import type { Bus } from '../cluster/bus.js';
import { NodeMap } from '../cluster/node-map.js';
import { AppError } from '../util/errors.js';
import { LIMITS } from './limits.js';

/** The open sockets of one transport, indexed by person. It also enforces the connection limits. */
export class SocketRegistry<Socket extends { actor: Actor }> {
  readonly #byPerson = new Map<string, Set<Socket>>();
  /** A guest's limit holds for all nodes together. */
  readonly #guestCounts: NodeMap<string, number>;
  #size = 0;

  constructor(bus: Bus, name: string) {
    this.#guestCounts = new NodeMap(bus, name);
  }

  get personIds(): string[] {
    return [...this.#byPerson.keys()];
  }

  assertCapacityFor(actor: Actor): void {
    if (this.#size >= LIMITS.sockets) {
      throw new AppError('unavailable', `This server already has ${LIMITS.sockets} open sockets.`);
    }
    const held = this.#guestCounts
      .others(actor.id)
      .reduce((sum, count) => sum + count, this.#guestCounts.own(actor.id) ?? 0);
    if (isGuest(actor) && held >= LIMITS.socketsPerGuest) {
      throw new AppError('too_fast', `A guest may have ${LIMITS.socketsPerGuest} open sockets.`);
    }
  }

  add(socket: Socket): void {
    const sockets = this.#byPerson.get(socket.actor.id) ?? new Set();
    this.#byPerson.set(socket.actor.id, sockets.add(socket));
    this.#size++;
    this.#count(socket.actor);
  }

  delete(socket: Socket): void {
    const sockets = this.#byPerson.get(socket.actor.id);
    if (sockets?.delete(socket)) this.#size--;
    if (sockets?.size === 0) this.#byPerson.delete(socket.actor.id);
    this.#count(socket.actor);
  }

  of(personId: string): Socket[] {
    return [...(this.#byPerson.get(personId) ?? [])];
  }

  all(): Socket[] {
    return [...this.#byPerson.values()].flatMap((sockets) => [...sockets]);
  }

  close(): void {
    this.#guestCounts.close();
  }

  #count(actor: Actor): void {
    if (isGuest(actor)) this.#guestCounts.set(actor.id, this.#byPerson.get(actor.id)?.size);
  }
}
