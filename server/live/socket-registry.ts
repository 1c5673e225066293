import type { Actor } from '../../src/lib/protocol/access.js';
import { isGuest } from '../access/caller.js';
import { AppError } from '../util/errors.js';
import { LIMITS } from './limits.js';

/** The open sockets of one transport, indexed by person. It also enforces the connection limits. */
export class SocketRegistry<Socket extends { actor: Actor }> {
  readonly #byPerson = new Map<string, Set<Socket>>();
  #size = 0;

  assertCapacityFor(actor: Actor): void {
    if (this.#size >= LIMITS.sockets) {
      throw new AppError('unavailable', `This server already has ${LIMITS.sockets} open sockets.`);
    }
    if (isGuest(actor) && (this.#byPerson.get(actor.id)?.size ?? 0) >= LIMITS.socketsPerGuest) {
      throw new AppError('too_fast', `A guest may have ${LIMITS.socketsPerGuest} open sockets.`);
    }
  }

  add(socket: Socket): void {
    const sockets = this.#byPerson.get(socket.actor.id) ?? new Set();
    this.#byPerson.set(socket.actor.id, sockets.add(socket));
    this.#size++;
  }

  delete(socket: Socket): void {
    const sockets = this.#byPerson.get(socket.actor.id);
    if (sockets?.delete(socket)) this.#size--;
    if (sockets?.size === 0) this.#byPerson.delete(socket.actor.id);
  }

  of(personId: string): Socket[] {
    return [...(this.#byPerson.get(personId) ?? [])];
  }

  all(): Socket[] {
    return [...this.#byPerson.values()].flatMap((sockets) => [...sockets]);
  }
}
