import { createContext, onDestroy } from 'svelte';
import { SvelteMap } from 'svelte/reactivity';
import { IndexeddbPersistence } from 'y-indexeddb';
import type { Awareness } from 'y-protocols/awareness';
import { Doc, findRootTypeKey } from 'yjs';
import { Drafts } from '$lib/client/drafts.svelte.js';
import { NotesConnection, type SaveState } from '$lib/client/notes-connection.js';
import type { FetchAccess } from '$lib/client/yjs-connection.js';
import { personColor } from '$lib/domain/person-color.js';

/** The run or experiment that a notes document belongs to. */
export interface NotesSource {
  /** Names this browser's copy of the document. */
  key: string;
  room: string;
  /** The path of the page that shows the notes. */
  page: string;
  personId: string;
  canWrite(): boolean;
  fetchAccess: FetchAccess;
}

/** This tab's copy of some notes and a decision. */
export class Notes {
  readonly doc = new Doc();
  /** The text of each note by name, for showing it without an editor. */
  readonly texts = new SvelteMap<string, string>();
  state = $state<SaveState>('loading');
  readonly #source: NotesSource;
  readonly #connection: NotesConnection;
  /** The notes with edits that the server has not confirmed, as plain text that can be read without access to it. */
  readonly #unsaved: Drafts;
  #persistence: IndexeddbPersistence | undefined;

  constructor(source: NotesSource) {
    const { room, page, personId, fetchAccess } = source;
    this.#source = source;
    this.#unsaved = new Drafts({ page, personId, kind: 'note' });
    this.#connection = new NotesConnection({
      fetchAccess,
      room,
      doc: this.doc,
      onState: (state) => {
        this.state = state;
        this.#dropLocalCopies();
      },
    });
    this.doc.on('update', (_update, _origin, _doc, { changed }) => {
      for (const name of [...changed.keys()].map(findRootTypeKey)) {
        this.texts.set(name, this.doc.getText(name).toString());
      }
    });
    // The server sets each cursor's user. The editor also needs a colour for it.
    this.awareness.on('change', () => {
      for (const { user } of this.awareness.getStates().values()) if (user) user.color = personColor(user.id);
    });
  }

  get awareness(): Awareness {
    return this.#connection.awareness;
  }

  get writable(): boolean {
    return this.#source.canWrite() && this.state !== 'closed';
  }

  /** Starts saving the document to IndexedDB, so that unsent edits survive a reload. */
  persistLocally(): void {
    if (this.#persistence) return;
    this.#persistence = new IndexeddbPersistence(this.#database, this.doc);
    this.#persistence.once('synced', () => this.#dropLocalCopies());
  }

  /** Call it after this person has changed a note. */
  edited(name: string, title: string): void {
    this.#unsaved.set(name, { title, text: this.doc.getText(name).toString(), database: this.#database });
  }

  close(): void {
    this.#connection.close();
    this.doc.destroy();
  }

  get #database(): string {
    return `lockstep-notes:${this.#source.key}:${this.#source.personId}`;
  }

  /** Without access, only edits that never reached the server are kept. A new link then sends them. */
  #dropLocalCopies(): void {
    if (!this.#persistence?.synced) return;
    if (this.state === 'saved') for (const { name } of this.#unsaved.all) this.#unsaved.delete(name);
    if (this.state === 'closed' && this.#unsaved.all.length === 0) void this.#persistence.clearData();
  }
}

const [getNotes, setNotes] = createContext<Notes>();
export { getNotes };

/** Creates the notes context. Call it while a component initialises. */
export function provideNotes(source: NotesSource): Notes {
  const notes = setNotes(new Notes(source));
  $effect(() => {
    if (notes.writable) notes.persistLocally();
  });
  onDestroy(() => notes.close());
  return notes;
}
