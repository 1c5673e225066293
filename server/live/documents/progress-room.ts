import { isDeepStrictEqual } from 'node:util';
import * as Y from 'yjs';
import type { ReviewProgress } from '../../../src/lib/protocol/experiment-review.js';
import type { Channel, Unsubscribe } from '../../util/channel.js';
import { Ticker } from '../ticker.js';
import {
  awarenessMessage,
  readAwareness,
  syncReplyMessage,
  updateMessage,
  type Message,
} from './messages.js';
import type { Peer } from './peer.js';
import type { Room } from './room.js';

/** Each refresh counts over the whole experiment, so a burst of votes is counted once. */
const REFRESH_MS = 200;

export interface ProgressFeed {
  /** Names the experiment whose progress may have changed, or null for any. */
  changes: Channel<string | null>;
  progress(experimentId: string): Promise<ReviewProgress>;
}

function setEntries(map: Y.Map<unknown>, entries: object): void {
  for (const [key, value] of Object.entries(entries)) {
    if (!isDeepStrictEqual(map.get(key), value)) map.set(key, value);
  }
}

/** Serves the progress of an experiment's review, which only the server writes. */
export class ProgressRoom implements Room {
  readonly #doc = new Y.Doc();
  readonly #progress = this.#doc.getMap<unknown>('progress');
  readonly #people = this.#progress.set('people', new Y.Map<unknown>());
  readonly #peers = new Set<Peer>();
  readonly #ticker: Ticker;
  readonly #read: () => Promise<ReviewProgress>;
  readonly #unsubscribe: Unsubscribe;
  #latestRead = 0;
  #latestWritten = 0;

  /** Use `ProgressRoom.open`, which also reads the progress. */
  constructor(experimentId: string, feed: ProgressFeed, onBroken: (error: unknown) => void) {
    this.#read = () => feed.progress(experimentId);
    this.#ticker = new Ticker(
      () => void this.#refresh().catch(onBroken),
      () => REFRESH_MS,
    );
    this.#unsubscribe = feed.changes.subscribe((changed) => {
      if (changed === null || changed === experimentId) this.#ticker.request();
    });
    this.#doc.on('update', (update) => {
      const message = updateMessage(update);
      for (const peer of this.#peers) peer.send(message);
    });
  }

  static async open(
    experimentId: string,
    feed: ProgressFeed,
    onBroken: (error: unknown) => void,
  ): Promise<ProgressRoom> {
    const room = new ProgressRoom(experimentId, feed, onBroken);
    try {
      await room.#refresh();
      return room;
    } catch (error) {
      room.close();
      throw error;
    }
  }

  get clientId(): number {
    return this.#doc.clientID;
  }

  /** Does nothing: a peer is added on its sync request, so that it gets no update before the state that it builds on. */
  join(): void {}

  receive(peer: Peer, message: Message): void {
    if (message.type === 'syncRequest') {
      peer.send(syncReplyMessage(Y.encodeStateAsUpdate(this.#doc, message.stateVector)));
      this.#peers.add(peer);
    } else if (message.type === 'awareness') {
      // The echo is a keep-alive, as in the run document.
      peer.send(awarenessMessage(readAwareness(message.update)));
    }
  }

  leave(peer: Peer): void {
    this.#peers.delete(peer);
  }

  close(): void {
    this.#unsubscribe();
    this.#ticker.cancel();
    this.#doc.destroy();
  }

  async #refresh(): Promise<void> {
    const read = ++this.#latestRead;
    const { people, ...totals } = await this.#read();
    if (read < this.#latestWritten) return;
    this.#latestWritten = read;
    this.#doc.transact(() => {
      setEntries(this.#progress, totals);
      setEntries(this.#people, people);
      for (const id of [...this.#people.keys()]) if (!(id in people)) this.#people.delete(id);
    });
  }
}
