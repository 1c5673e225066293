import * as Y from 'yjs';
import { CLOSE } from '../../../src/lib/protocol/documents.js';
import type { Bus } from '../../cluster/bus.js';
import type { NoteStore } from '../../store/note-store.js';
import type { Channel, Unsubscribe } from '../../util/channel.js';
import { LIMITS } from '../limits.js';
import { Ticker } from '../ticker.js';
import { Cursors } from './cursors.js';
import {
  awarenessMessage,
  readAwareness,
  receiptMessage,
  syncReplyMessage,
  syncRequestMessage,
  updateMessage,
  type Message,
} from './messages.js';
import { NotesDocument } from './notes-document.js';
import { CloseError, type Peer } from './peer.js';
import { tickMsFor, type Room } from './room.js';

const UPDATES_BEFORE_COMPACTING = 200;
const MAX_QUEUED_BYTES = 4 * LIMITS.documentMessageBytes;

/** An edit that a node has committed. Null if it cannot tell whether its commit went through. */
export interface NotesChange {
  id: string;
  nodeId: string;
  update: Uint8Array | null;
}

export interface NotesRoomDeps {
  /** The run or experiment that the notes belong to. */
  id: string;
  store: NoteStore;
  bus: Bus;
  changes: Channel<NotesChange>;
  /** Called when a commit fails. This copy is then ahead of the store and must be discarded. */
  onBroken(error: unknown): void;
}

interface QueuedMessage {
  peer: Peer;
  message: Message;
}

/**
 * Serves a notes document. Messages are handled in batches: the edits are applied and committed together
 * before anything is sent, so that no peer sees an edit that a crash could lose. Each node has its own copy, and
 * the store has the last word: a node that has missed another's edit reads the store again.
 */
export class NotesRoom implements Room {
  readonly #deps: NotesRoomDeps;
  readonly #notes = new NotesDocument([]);
  readonly #peers = new Set<Peer>();
  readonly #cursors: Cursors;
  readonly #subscriptions: Unsubscribe[];
  readonly #ticker = new Ticker(
    () => this.#startBatch(),
    () => tickMsFor(this.#peers.size),
  );
  #queue: QueuedMessage[] = [];
  #queuedBytes = 0;
  #currentBatch: Promise<void> | undefined;
  /** Other nodes' edits that have yet to be applied. */
  #arrived: Uint8Array[] = [];
  #isBehind = true;
  #storedUpdates = 0;
  #stopped = false;

  static async open(deps: NotesRoomDeps): Promise<NotesRoom> {
    const room = new NotesRoom(deps);
    try {
      await (room.#currentBatch = room.#catchUp());
    } catch (error) {
      await room.close().catch(() => {});
      throw error;
    }
    room.#batchEnded();
    return room;
  }

  constructor(deps: NotesRoomDeps) {
    const { bus, changes } = deps;
    this.#deps = deps;
    this.#cursors = new Cursors(bus, `cursors:${deps.id}`, () => this.#ticker.request());
    const hear = (update: Uint8Array | null) => {
      if (update) this.#arrived.push(update);
      else this.#isBehind = true;
      this.#ticker.request();
    };
    this.#subscriptions = [
      changes.subscribe(({ id, nodeId, update }) => id === deps.id && nodeId !== bus.nodeId && hear(update)),
      changes.onMissed(() => hear(null)),
    ];
  }

  join(peer: Peer): void {
    this.#peers.add(peer);
    if (peer.mayWrite) peer.send(syncRequestMessage(this.#notes.stateVector()));
    peer.send(awarenessMessage(this.#cursors.all()));
  }

  receive(peer: Peer, message: Message): void {
    if (message.type === 'awareness') this.#cursors.update(peer, readAwareness(message.update));
    else if (message.type === 'queryAwareness') peer.send(awarenessMessage(this.#cursors.all()));
    else if (message.type === 'syncRequest' || peer.mayWrite) this.#enqueue({ peer, message });
    this.#ticker.request();
  }

  leave(peer: Peer): void {
    this.#peers.delete(peer);
    this.#cursors.remove(peer);
    this.#ticker.request();
  }

  async close(): Promise<void> {
    this.#stopped = true;
    this.#ticker.cancel();
    this.#cursors.close();
    for (const unsubscribe of this.#subscriptions) unsubscribe();
    await this.#currentBatch;
  }

  #enqueue(queued: QueuedMessage): void {
    const bytes = queued.message.type === 'update' ? queued.message.update.length : 0;
    if (this.#queuedBytes + bytes > MAX_QUEUED_BYTES) throw new CloseError(CLOSE.tooFast, 'Too many edits.');
    this.#queuedBytes += bytes;
    this.#queue.push(queued);
  }

  #startBatch(): void {
    if (this.#currentBatch || this.#stopped) return;
    this.#currentBatch = this.#processBatch().then(
      () => this.#batchEnded(),
      (error) => {
        this.#stopped = true;
        this.#deps.onBroken(error);
      },
    );
  }

  #batchEnded(): void {
    this.#currentBatch = undefined;
    const isWaiting = this.#queue.length > 0 || this.#arrived.length > 0 || this.#isBehind;
    if (isWaiting || this.#cursors.hasChanges) this.#ticker.request();
  }

  /** Applies what other nodes have committed. */
  async #catchUp(): Promise<void> {
    const { store, id } = this.#deps;
    const apply = (updates: Uint8Array[]) => {
      const { applied, hasGap } = this.#notes.applyStored(updates);
      if (applied && this.#peers.size > 0) this.#broadcast(updateMessage(applied));
      return hasGap;
    };
    const arrived = this.#arrived.splice(0);
    this.#storedUpdates += arrived.length;
    if (!(arrived.length > 0 && apply(arrived)) && !this.#isBehind) return;
    this.#isBehind = false;
    const stored = await store.load(id);
    this.#storedUpdates = stored.length;
    apply(stored);
  }

  async #processBatch(): Promise<void> {
    const batch = this.#queue;
    this.#queue = [];
    this.#queuedBytes = 0;
    // Taken with the batch, so that no cursor is sent before the edit that it points into.
    const cursors = this.#cursors.takeChanges();

    if (this.#arrived.length > 0 || this.#isBehind) await this.#catchUp();
    const edits = this.#applyEdits(batch);
    if (edits.length > 0) {
      const update = Y.mergeUpdates(edits);
      await this.#commit(update);
      this.#broadcast(updateMessage(update));
    }
    for (const { peer, message } of batch) {
      if (message.type === 'receipt') peer.send(receiptMessage(message.number));
      else if (message.type === 'syncRequest') {
        peer.runOrClose(() => peer.send(syncReplyMessage(this.#notes.missingFrom(message.stateVector))));
      }
    }
    if (cursors.entries.length > 0) this.#broadcast(awarenessMessage(cursors.entries));
    cursors.share();
  }

  /** An edit is applied even if its sender has since disconnected, but not if the server closed their socket. */
  #applyEdits(batch: QueuedMessage[]): Uint8Array[] {
    const edits: Uint8Array[] = [];
    for (const { peer, message } of batch) {
      if (message.type !== 'update' || peer.closedByServer) continue;
      peer.runOrClose(() => {
        const applied = this.#notes.apply(message.update);
        if (applied) edits.push(applied);
      });
    }
    return edits;
  }

  async #commit(update: Uint8Array): Promise<void> {
    const { store, id, bus, changes } = this.#deps;
    await store.append(id, update).catch((error: unknown) => {
      changes.publish({ id, nodeId: bus.nodeId, update: null });
      throw error;
    });
    changes.publish({ id, nodeId: bus.nodeId, update });
    if (++this.#storedUpdates <= UPDATES_BEFORE_COMPACTING) return;
    this.#storedUpdates = 1;
    this.#notes.compact();
    await store.compact(id);
  }

  #broadcast(message: Buffer): void {
    for (const peer of this.#peers) peer.send(message);
  }
}
