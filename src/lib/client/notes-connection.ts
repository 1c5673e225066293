import { readVarUint } from 'lib0/decoding';
import { encode, writeVarUint } from 'lib0/encoding';
import type { Awareness } from 'y-protocols/awareness';
import type { Doc } from 'yjs';
import { MESSAGE_RECEIPT } from '../protocol/documents.js';
import { RoomConnection, type ConnectionState } from './room-connection.js';

/** `refused` means that the server will not take the edits as they are; it is asked again after the next one. */
export type SaveState = 'loading' | 'saved' | 'saving' | 'offline' | 'refused' | 'closed';

interface Options {
  runId: string;
  room: string;
  doc: Doc;
  onState(state: SaveState): void;
}

/**
 * Keeps a notes document in step with the server, and knows when its edits are committed. It counts
 * edits and asks for receipts, since a state vector says nothing of deletions.
 */
export class NotesConnection {
  readonly #connection: RoomConnection;
  readonly #onState: Options['onState'];
  #link: ConnectionState | 'refused' = 'connecting';
  #edits = 0;
  #committed = 0;
  #awaitingReceipt = false;

  constructor({ runId, room, doc, onState }: Options) {
    this.#onState = onState;
    this.#connection = new RoomConnection({
      runId,
      room,
      doc,
      onState: (state) => this.#linkChanged(state),
      onRefused: () => this.#linkChanged('refused'),
    });
    const { provider } = this.#connection;
    provider.messageHandlers[MESSAGE_RECEIPT] = (_reply, message) => {
      this.#committed = readVarUint(message);
      this.#awaitingReceipt = false;
      this.#settle();
    };
    // Cursors that were removed with the old socket would be ignored until their clocks moved on.
    provider.on('status', ({ status }) => {
      const { meta, states } = this.awareness;
      if (status === 'disconnected') for (const id of meta.keys()) if (!states.has(id)) meta.delete(id);
    });
    // Added after the provider's own listener, so that a receipt is asked for after its edit is sent.
    doc.on('update', (_update, origin) => {
      if (origin === provider) return;
      this.#edits++;
      if (this.#link === 'refused') provider.connect();
      this.#settle();
    });
  }

  get awareness(): Awareness {
    return this.#connection.provider.awareness;
  }

  close(): void {
    this.#connection.close();
  }

  #linkChanged(link: ConnectionState | 'refused'): void {
    this.#link = link;
    this.#awaitingReceipt = false;
    if (link === 'live') this.awareness.setLocalState(this.awareness.getLocalState());
    this.#settle();
  }

  #settle(): void {
    const isSaved = this.#committed === this.#edits;
    if (this.#link === 'live' && !isSaved && !this.#awaitingReceipt) {
      this.#awaitingReceipt = true;
      const request = encode((message) =>
        [MESSAGE_RECEIPT, this.#edits].forEach((n) => writeVarUint(message, n)),
      );
      this.#connection.provider.ws?.send(request);
    }
    const states: Record<ConnectionState | 'refused', SaveState> = {
      connecting: 'loading',
      live: isSaved ? 'saved' : 'saving',
      offline: 'offline',
      refused: 'refused',
      forbidden: 'closed',
      deleted: 'closed',
    };
    this.#onState(states[this.#link]);
  }
}
