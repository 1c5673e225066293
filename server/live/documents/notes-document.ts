import * as Y from 'yjs';
import { CLOSE, MAX_NOTE_LENGTH, NOTE_NAME } from '../../../src/lib/protocol/documents.js';
import { LIMITS } from '../limits.js';
import { assertTypedBetweenNeighbours } from './insertions.js';
import { Refusal } from './peer.js';

const LAST_CLOCK = 2 ** 32;

function isPlainText(struct: Y.Item | Y.GC | Y.Skip): boolean {
  if (struct.length < 1 || struct.id.clock + struct.length > LAST_CLOCK) return false;
  if (!(struct instanceof Y.Item)) return struct instanceof Y.Skip;
  // As decoded, a parent is the name of a root type, the id of a nested one, or left to the neighbours.
  const parent: unknown = struct.parent;
  return (
    (struct.content instanceof Y.ContentString || struct.content instanceof Y.ContentDeleted) &&
    struct.parentSub === null &&
    (parent === null || (typeof parent === 'string' && NOTE_NAME.test(parent)))
  );
}

/** A run's notes, which take an update whole or not at all. */
export class NotesDocument {
  #doc: Y.Doc;
  /** Yjs cannot undo half an update, so a refused one means loading these again. */
  #accepted: Uint8Array[];
  /** Never less than the size of the encoded document. */
  #bytes: number;

  constructor(updates: Uint8Array[]) {
    this.#accepted = [...updates];
    this.#bytes = updates.reduce((sum, update) => sum + update.length, 0);
    this.#doc = this.#load();
  }

  stateVector(): Uint8Array {
    return Y.encodeStateVector(this.#doc);
  }

  missingFrom(stateVector: Uint8Array): Uint8Array {
    return Y.encodeStateAsUpdate(this.#doc, stateVector);
  }

  /** Everything as one update, without the text that was deleted. */
  compact(): Uint8Array {
    const state = Y.encodeStateAsUpdate(this.#doc);
    this.#accepted = [state];
    this.#bytes = state.length;
    return state;
  }

  /** Gives the part of `update` that was news, if any. Throws, with nothing changed, if it is refused. */
  apply(update: Uint8Array): Uint8Array | undefined {
    if (!Y.decodeUpdate(update).structs.every(isPlainText)) throw new Error('notes hold only plain text');
    try {
      const news = this.#integrate(update);
      if (news) this.#accept(news);
      return news;
    } catch (error) {
      this.#doc = this.#load();
      throw error;
    }
  }

  #load(): Y.Doc {
    const doc = new Y.Doc();
    doc.transact(() => this.#accepted.forEach((update) => Y.applyUpdate(doc, update)));
    return doc;
  }

  #integrate(update: Uint8Array): Uint8Array | undefined {
    const doc = this.#doc;
    let news: Uint8Array | undefined;
    const keep = (integrated: Uint8Array) => (news = integrated);
    doc.on('update', keep);
    const { changed } = doc.transact((transaction) => {
      Y.applyUpdate(doc, update);
      return transaction;
    });
    doc.off('update', keep);
    // Edits that build on ones not seen yet would wait here unchecked. The client's sync brings them again.
    doc.store.pendingStructs = null;
    doc.store.pendingDs = null;

    if ([...changed.keys()].some((text) => text._length > MAX_NOTE_LENGTH)) {
      throw new Refusal(CLOSE.tooLarge, `A note may have ${MAX_NOTE_LENGTH} characters.`);
    }
    if (news) assertTypedBetweenNeighbours(doc, news);
    return news;
  }

  #accept(news: Uint8Array): void {
    if (this.#bytes + news.length <= LIMITS.notesBytes) {
      this.#accepted.push(news);
      this.#bytes += news.length;
    } else if (Y.encodeStateAsUpdate(this.#doc).length <= LIMITS.notesBytes) this.compact();
    else throw new Refusal(CLOSE.tooLarge, `A run's notes may take ${LIMITS.notesBytes} bytes.`);
  }
}
