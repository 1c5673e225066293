import * as Y from 'yjs';
import { CLOSE } from '../../../src/lib/protocol/documents.js';
import type { NoteStore } from '../../store/note-store.js';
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
import { Refusal, type Peer } from './peer.js';
import { tickFor, type Room } from './room.js';

const UPDATES_BEFORE_COMPACTING = 200;
const MOST_WAITING_BYTES = 4 * LIMITS.documentMessageBytes;

interface Letter {
  peer: Peer;
  message: Message;
}

/**
 * The notes document. Messages are handled in rounds: take the edits, commit them together, and only
 * then say anything, so that no peer ever sees an edit that a crash could take back.
 */
export class NotesRoom implements Room {
  readonly #runId: string;
  readonly #store: NoteStore;
  readonly #notes: NotesDocument;
  readonly #onBroken: (error: unknown) => void;
  readonly #peers = new Set<Peer>();
  readonly #cursors = new Cursors();
  readonly #ticker = new Ticker(
    () => this.#startRound(),
    () => tickFor(this.#peers.size),
  );
  #inbox: Letter[] = [];
  #waitingBytes = 0;
  #round: Promise<void> | undefined;
  #storedUpdates: number;
  #stopped = false;

  /** `onBroken` says that a commit failed, so that this copy is ahead of the store and must go. */
  constructor(runId: string, store: NoteStore, stored: Uint8Array[], onBroken: (error: unknown) => void) {
    this.#runId = runId;
    this.#store = store;
    this.#notes = new NotesDocument(stored);
    this.#storedUpdates = stored.length;
    this.#onBroken = onBroken;
  }

  join(peer: Peer): void {
    this.#peers.add(peer);
    if (peer.mayWrite) peer.send(syncRequestMessage(this.#notes.stateVector()));
    peer.send(awarenessMessage(this.#cursors.all()));
  }

  receive(peer: Peer, message: Message): void {
    if (message.type === 'awareness') this.#cursors.announce(peer, readAwareness(message.update));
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
    await this.#round;
  }

  #enqueue(letter: Letter): void {
    const bytes = letter.message.type === 'update' ? letter.message.update.length : 0;
    if (this.#waitingBytes + bytes > MOST_WAITING_BYTES) throw new Refusal(CLOSE.tooFast, 'Too many edits.');
    this.#waitingBytes += bytes;
    this.#inbox.push(letter);
  }

  #startRound(): void {
    if (this.#round || this.#stopped) return;
    this.#round = this.#playRound().then(
      () => {
        this.#round = undefined;
        if (this.#inbox.length > 0 || this.#cursors.hasChanges) this.#ticker.request();
      },
      (error) => {
        this.#stopped = true;
        this.#onBroken(error);
      },
    );
  }

  async #playRound(): Promise<void> {
    const letters = this.#inbox;
    this.#inbox = [];
    this.#waitingBytes = 0;
    // Taken now, so that no cursor arrives ahead of the edit that it points into.
    const cursors = this.#cursors.takeChanges();

    const edits = this.#takeEdits(letters);
    if (edits.length > 0) {
      const update = Y.mergeUpdates(edits);
      await this.#commit(update);
      this.#broadcast(updateMessage(update));
    }
    for (const { peer, message } of letters) {
      if (message.type === 'receipt') peer.send(receiptMessage(message.number));
      else if (message.type === 'syncRequest') {
        peer.attempt(() => peer.send(syncReplyMessage(this.#notes.missingFrom(message.stateVector))));
      }
    }
    if (cursors.length > 0) this.#broadcast(awarenessMessage(cursors));
  }

  /** An edit counts even if its sender has since hung up, but not after one of theirs was refused. */
  #takeEdits(letters: Letter[]): Uint8Array[] {
    const edits: Uint8Array[] = [];
    for (const { peer, message } of letters) {
      if (message.type !== 'update' || peer.wasSentAway) continue;
      peer.attempt(() => {
        const news = this.#notes.apply(message.update);
        if (news) edits.push(news);
      });
    }
    return edits;
  }

  async #commit(update: Uint8Array): Promise<void> {
    if (++this.#storedUpdates <= UPDATES_BEFORE_COMPACTING) return this.#store.append(this.#runId, update);
    this.#storedUpdates = 1;
    return this.#store.replace(this.#runId, this.#notes.compact());
  }

  #broadcast(message: Buffer): void {
    for (const peer of this.#peers) peer.send(message);
  }
}
