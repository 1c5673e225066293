import { IndexeddbPersistence } from 'y-indexeddb';
import type { Awareness } from 'y-protocols/awareness';
import { Doc, findRootTypeKey } from 'yjs';
import { NotesConnection, type SaveState } from '$lib/client/notes-connection.js';
import type { FetchAccess } from '$lib/client/yjs-connection.js';
import { personColor } from '$lib/domain/person-color.js';

interface NotesDocumentOptions {
  room: string;
  fetchAccess: FetchAccess;
  onState(state: SaveState): void;
  onText(name: string, text: string): void;
}

/** The Yjs document of some notes, and its connection. */
export class NotesDocument {
  readonly doc = new Doc();
  readonly #connection: NotesConnection;

  constructor({ room, fetchAccess, onState, onText }: NotesDocumentOptions) {
    this.#connection = new NotesConnection({ fetchAccess, room, doc: this.doc, onState });
    this.doc.on('update', (_update, _origin, _doc, { changed }) => {
      for (const name of [...changed.keys()].map(findRootTypeKey))
        onText(name, this.doc.getText(name).toString());
    });
    // The server sets each cursor's user. The editor also needs a colour for it.
    this.awareness.on('change', () => {
      for (const { user } of this.awareness.getStates().values()) if (user) user.color = personColor(user.id);
    });
  }

  get awareness(): Awareness {
    return this.#connection.awareness;
  }

  persistIn(database: string): IndexeddbPersistence {
    return new IndexeddbPersistence(database, this.doc);
  }

  close(): void {
    this.#connection.close();
    this.doc.destroy();
  }
}
