import pLimit from 'p-limit';
import * as Y from 'yjs';
import type { Unsubscribe } from '../../util/channel.js';
import type { RunReader } from '../../replay/run-reader.js';
import type { CommentChange, CommentFeed } from '../../review/comments.js';
import { Ticker } from '../ticker.js';
import {
  awarenessMessage,
  readAwareness,
  syncReplyMessage,
  updateMessage,
  type Message,
} from './messages.js';
import type { Peer } from './peer.js';
import { tickMsFor, type Room } from './room.js';
import { RunProjection, type RunUpdate } from './run-projection.js';

export interface RunRoomDeps {
  runs: RunReader;
  comments: CommentFeed;
}

/** Serves the run document, which only the server writes. */
export class RunRoom implements Room {
  readonly #doc = new Y.Doc();
  readonly #peers = new Set<Peer>();
  readonly #subscriptions: Unsubscribe[] = [];
  readonly #ticker = new Ticker(
    () => this.#broadcast(),
    () => tickMsFor(this.#peers.size),
  );
  readonly #onBroken: (error: unknown) => void;
  #projection: RunProjection | undefined;
  #unsent: Uint8Array[] = [];
  /** The whole document as a sync reply, cached for peers that connect before the next change. */
  #fullSyncReply: Buffer | undefined;
  /** Comments are read one change at a time, so that an older read cannot overwrite a newer one. */
  readonly #serially = pLimit(1);

  /** Use `RunRoom.open`, which also loads the run. */
  constructor(onBroken: (error: unknown) => void) {
    this.#onBroken = onBroken;
  }

  /** Null if there is no such run. `onBroken` is called if the document can no longer be kept up to date. */
  static async open(
    runId: string,
    { runs, comments }: RunRoomDeps,
    onBroken: (error: unknown) => void,
  ): Promise<RunRoom | null> {
    const room = new RunRoom(onBroken);
    try {
      const unwatch = await runs.watch(runId, (run) => {
        room.#projection = new RunProjection(room.#doc, run);
        room.#doc.on('update', (update) => room.#updated(update));
        return (event) =>
          event.type === 'deleted' ? onBroken(new Error('The run was deleted')) : room.#apply(event);
      });
      if (!unwatch) return null;
      const unsubscribe = comments.changes.subscribe((change) => {
        if (change.runId === runId) room.#readComments(change, comments).catch(onBroken);
      });
      const readAll = () => void room.#readComments({ runId }, comments).catch(onBroken);
      room.#subscriptions.push(unwatch, unsubscribe, comments.changes.onMissed(readAll));
      await room.#readComments({ runId }, comments);
      return room;
    } catch (error) {
      room.close();
      throw error;
    }
  }

  get clientId(): number {
    return this.#doc.clientID;
  }

  /**
   * Does nothing: a peer is added on its sync request, so that it gets no update before the state that it
   * builds on.
   */
  join(): void {}

  receive(peer: Peer, message: Message): void {
    if (message.type === 'syncRequest') {
      peer.send(this.#missingFrom(message.stateVector));
      this.#peers.add(peer);
    } else if (message.type === 'awareness') {
      // The echo is a keep-alive: a y-websocket client reconnects after 30 seconds without a message.
      peer.send(awarenessMessage(readAwareness(message.update)));
    }
  }

  leave(peer: Peer): void {
    this.#peers.delete(peer);
  }

  close(): void {
    for (const unsubscribe of this.#subscriptions.splice(0)) unsubscribe();
    this.#ticker.cancel();
    this.#projection = undefined;
    this.#doc.destroy();
  }

  #apply(change: RunUpdate): void {
    try {
      this.#projection?.apply(change);
      this.#ticker.request();
    } catch (error) {
      this.#onBroken(error);
    }
  }

  #readComments({ runId, commentIds }: CommentChange, comments: CommentFeed): Promise<void> {
    return this.#serially(async () => {
      if (!this.#projection) return;
      if (!commentIds) {
        const list = await comments.list(runId);
        this.#projection?.setComments(list);
      }
      for (const commentId of commentIds ?? []) {
        const comment = await comments.find({ runId, commentId });
        this.#projection?.setComment(commentId, comment);
      }
      this.#ticker.request();
    });
  }

  #updated(update: Uint8Array): void {
    this.#fullSyncReply = undefined;
    this.#unsent.push(update);
  }

  #missingFrom(stateVector: Uint8Array): Buffer {
    this.#projection?.flushText();
    if (Y.decodeStateVector(stateVector).has(this.#doc.clientID)) {
      return syncReplyMessage(Y.encodeStateAsUpdate(this.#doc, stateVector));
    }
    return (this.#fullSyncReply ??= syncReplyMessage(Y.encodeStateAsUpdate(this.#doc)));
  }

  #broadcast(): void {
    this.#projection?.flushText();
    const updates = this.#unsent;
    this.#unsent = [];
    if (updates.length === 0 || this.#peers.size === 0) return;
    const message = updateMessage(Y.mergeUpdates(updates));
    for (const peer of this.#peers) peer.send(message);
  }
}
