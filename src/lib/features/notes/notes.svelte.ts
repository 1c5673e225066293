import { createContext, onDestroy, onMount } from 'svelte';
import { SvelteMap } from 'svelte/reactivity';
import type { IndexeddbPersistence } from 'y-indexeddb';
import { Drafts } from '$lib/client/drafts.svelte.js';
import type { SaveState } from '$lib/client/notes-connection.js';
import type { FetchAccess } from '$lib/client/yjs-connection.js';
import { onDemand } from '$lib/ui/on-demand.js';
import type { NotesDocument } from './notes-document.js';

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
  /** Undefined until Yjs has been fetched, which the page's first paint does not wait for. */
  shared = $state.raw<NotesDocument>();
  /** The text of each note by name, for showing it without an editor. */
  readonly texts = new SvelteMap<string, string>();
  state = $state<SaveState>('loading');
  readonly #source: NotesSource;
  /** The notes with edits that the server has not confirmed, as plain text that can be read without access to it. */
  readonly #unsaved: Drafts;
  #persistence: IndexeddbPersistence | undefined;
  #isClosed = false;

  constructor(source: NotesSource) {
    const { page, personId } = source;
    this.#source = source;
    this.#unsaved = new Drafts({ page, personId, kind: 'note' });
  }

  async connect(): Promise<void> {
    const loaded = await onDemand(import('./notes-document.js'));
    if (!loaded || this.#isClosed) return;
    const typedEarly = [...this.texts];
    this.shared = new loaded.NotesDocument({
      room: this.#source.room,
      fetchAccess: this.#source.fetchAccess,
      onText: (name, text) => this.texts.set(name, text),
      onState: (state) => {
        this.state = state;
        this.#dropLocalCopies();
      },
    });
    for (const [name, text] of typedEarly) this.shared.doc.getText(name).insert(0, text);
  }

  get writable(): boolean {
    return this.#source.canWrite() && this.state !== 'closed';
  }

  /** Starts saving the document to IndexedDB, so that unsent edits survive a reload. */
  persistLocally(): void {
    if (!this.shared || this.#persistence) return;
    this.#persistence = this.shared.persistIn(this.#database);
    this.#persistence.once('synced', () => this.#dropLocalCopies());
  }

  /** Call it after this person has changed a note. */
  edited(name: string, title: string): void {
    const text = this.shared?.doc.getText(name).toString() ?? this.texts.get(name) ?? '';
    this.#unsaved.set(name, { title, text, database: this.#database });
  }

  close(): void {
    this.#isClosed = true;
    this.shared?.close();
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
  onMount(() => void notes.connect());
  onDestroy(() => notes.close());
  return notes;
}
