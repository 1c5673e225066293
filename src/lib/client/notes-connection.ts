import { readVarUint } from 'lib0/decoding';
import { encode, writeVarUint } from 'lib0/encoding';
import type { Awareness } from 'y-protocols/awareness';
import type { Doc } from 'yjs';
import { MESSAGE_RECEIPT } from '../protocol/documents.js';
import { YjsConnection, type ConnectionState, type FetchAccess } from './yjs-connection.js';

/** `refused` means that the server rejected the edits. The connection tries again after the next edit. */
export type SaveState = 'loading' | 'saved' | 'saving' | 'offline' | 'refused' | 'closed';

interface Options {
  fetchAccess: FetchAccess;
  room: string;
  doc: Doc;
  onState(state: SaveState): void;
}

/**
 * Syncs a notes document with the server and reports when its edits are saved. It counts edits and asks the
 * server for receipts, because a Yjs state vector does not reflect deletions.
 */
export class NotesConnection {
  readonly #connection: YjsConnection;
  readonly #onState: Options['onState'];
  #state: ConnectionState | 'refused' = 'connecting';
  #edits = 0;
  #committed = 0;
  #awaitingReceipt = false;

  constructor({ fetchAccess, room, doc, onState }: Options) {
    this.#onState = onState;
    this.#connection = new YjsConnection({
      fetchAccess,
      room,
      doc,
      onState: (state) => this.#stateChanged(state),
      onRefused: () => this.#stateChanged('refused'),
    });
    const { provider } = this.#connection;
    provider.messageHandlers[MESSAGE_RECEIPT] = (_reply, message) => {
      this.#committed = readVarUint(message);
      this.#awaitingReceipt = false;
      this.#updateSaveState();
    };
    // Forget the clocks of cursors removed on disconnect, or Yjs would ignore those cursors until they next
    // change.
    provider.on('status', ({ status }) => {
      const { meta, states } = this.awareness;
      if (status === 'disconnected') for (const id of meta.keys()) if (!states.has(id)) meta.delete(id);
    });
    // This listener runs after the provider's own, so an edit is always sent before its receipt is requested.
    doc.on('update', (_update, origin) => {
      if (origin === provider) return;
      this.#edits++;
      if (this.#state === 'refused') provider.connect();
      this.#updateSaveState();
    });
  }

  get awareness(): Awareness {
    return this.#connection.provider.awareness;
  }

  close(): void {
    this.#connection.close();
  }

  #stateChanged(state: ConnectionState | 'refused'): void {
    this.#state = state;
    this.#awaitingReceipt = false;
    if (state === 'live') this.awareness.setLocalState(this.awareness.getLocalState());
    this.#updateSaveState();
  }

  #updateSaveState(): void {
    const isSaved = this.#committed === this.#edits;
    if (this.#state === 'live' && !isSaved && !this.#awaitingReceipt) {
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
    this.#onState(states[this.#state]);
  }
}
