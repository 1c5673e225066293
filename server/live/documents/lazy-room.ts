import { randomBytes } from 'node:crypto';
import { log } from '../../util/log.js';
import { LIMITS } from '../limits.js';
import type { Peer } from './peer.js';
import type { Room } from './room.js';

export const newEpoch = (): string => randomBytes(8).toString('hex');

/**
 * Holds one room. It has a name from the start, is built when the first peer enters, and is dropped when
 * idle.
 */
export class LazyRoom {
  /** Differs each time the room is built, so that no client merges two builds. */
  readonly epoch = newEpoch();
  readonly #build: () => Promise<Room | null>;
  readonly #onIdle: () => void;
  readonly #peers = new Set<Peer>();
  #room: Promise<Room | null> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(build: () => Promise<Room | null>, onIdle: () => void) {
    this.#build = build;
    this.#onIdle = onIdle;
  }

  /** Restarts the idle timer, which runs only while the room has no peers. */
  resetIdleTimer(): void {
    clearTimeout(this.#timer);
    if (this.#peers.size > 0 || this.#closed) return;
    this.#timer = setTimeout(this.#onIdle, this.#room ? LIMITS.idleMs : LIMITS.reservedMs).unref();
  }

  /** Null if the run does not exist. */
  enter(peer: Peer): Promise<Room | null> {
    this.#peers.add(peer);
    this.resetIdleTimer();
    return (this.#room ??= this.#build());
  }

  exit(peer: Peer): void {
    this.#peers.delete(peer);
    this.resetIdleTimer();
  }

  async close(code: number, reason: string): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#timer);
    for (const peer of this.#peers) peer.close(code, reason);
    const room = await this.#room?.catch(() => null);
    try {
      await room?.close();
    } catch (err) {
      log.error({ err }, 'a live document did not close cleanly');
    }
  }
}
