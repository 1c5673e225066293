import { randomUUID } from 'node:crypto';
import type { PresenterView } from '../../../src/lib/protocol/presence.js';
import type { Client } from './client.js';
import type { Place } from './places.js';
import type { PresenceRoom } from './presence-room.js';

/** One presentation: who gives it, what they show, and who has asked for control. */
export class PresenterState {
  /** The run that it is confined to, or null if it covers an experiment and all its runs. */
  runId: string | null = null;
  shown: { place: Place; view: PresenterView } | null = null;
  readonly asking = new Set<Client>();
  #presenter: Client;
  #awayTimer: NodeJS.Timeout | undefined;

  constructor(
    presenter: Client,
    /** It covers the experiment whenever its presenter may present there. */
    readonly wantsExperiment: boolean,
    readonly id: string = randomUUID(),
  ) {
    this.#presenter = presenter;
  }

  /** While they are away, this is the socket that they last had. */
  get presenter(): Client {
    return this.#presenter;
  }

  get isAway(): boolean {
    return this.#awayTimer !== undefined;
  }

  covers(room: PresenceRoom): boolean {
    return this.runId === null || this.runId === room.id.runId;
  }

  handTo(client: Client): void {
    this.stopWaiting();
    this.#presenter = client;
    this.asking.delete(client);
  }

  /** Calls `giveUp` unless the presenter is back within `ms`. */
  waitForPresenter(ms: number, giveUp: () => void): void {
    this.asking.clear();
    this.#awayTimer ??= setTimeout(giveUp, ms).unref();
  }

  stopWaiting(): void {
    clearTimeout(this.#awayTimer);
    this.#awayTimer = undefined;
  }
}
