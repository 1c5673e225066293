import * as Y from 'yjs';
import { CLOSE, MAX_NOTE_LENGTH, NOTE_NAME } from '../../../src/lib/protocol/documents.js';
import { LIMITS } from '../limits.js';
import { assertTypedBetweenNeighbours } from './insertions.js';
import { CloseError } from './peer.js';

const LAST_CLOCK = 2 ** 32;

function isPlainText(struct: Y.Item | Y.GC | Y.Skip): boolean {
  if (struct.length < 1 || struct.id.clock + struct.length > LAST_CLOCK) return false;
  if (!(struct instanceof Y.Item)) return struct instanceof Y.Skip;
  // A decoded parent is a root type's name, a nested type's id, or null if the item shares its neighbours'
  // parent.
  const parent: unknown = struct.parent;
  return (
    (struct.content instanceof Y.ContentString || struct.content instanceof Y.ContentDeleted) &&
    struct.parentSub === null &&
    (parent === null || (typeof parent === 'string' && NOTE_NAME.test(parent)))
  );
}

/** A run's notes. Each update is validated, and applied completely or not at all. */
export class NotesDocument {
  #doc: Y.Doc;
  /** Yjs cannot roll back an update, so after a rejected one the document is rebuilt from these. */
  #accepted: Uint8Array[];
  /** An upper bound on the size of the encoded document. */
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

  /** Returns the whole document as one update, without the text that was deleted. */
  compact(): Uint8Array {
    const state = Y.encodeStateAsUpdate(this.#doc);
    this.#accepted = [state];
    this.#bytes = state.length;
    return state;
  }

  /**
   * Returns the part of `update` that the document did not have, if any. Throws, with nothing changed, if it
   * is rejected.
   */
  apply(update: Uint8Array): Uint8Array | undefined {
    if (!Y.decodeUpdate(update).structs.every(isPlainText)) throw new Error('notes hold only plain text');
    try {
      const { applied, changed } = this.#integrate([update]);
      if (changed.some((text) => text._length > MAX_NOTE_LENGTH)) {
        throw new CloseError(CLOSE.tooLarge, `A note may have ${MAX_NOTE_LENGTH} characters.`);
      }
      if (applied) {
        assertTypedBetweenNeighbours(this.#doc, applied);
        this.#accept(applied);
      }
      return applied;
    } catch (error) {
      this.#doc = this.#load();
      throw error;
    }
  }

  /** Applies updates that another node has accepted and stored. `hasGap` means that they build on some which are missing. */
  applyStored(updates: Uint8Array[]): { applied: Uint8Array | undefined; hasGap: boolean } {
    const { applied, hasGap } = this.#integrate(updates);
    if (applied && !this.#remember(applied)) this.compact();
    return { applied, hasGap };
  }

  #load(): Y.Doc {
    const doc = new Y.Doc();
    doc.transact(() => this.#accepted.forEach((update) => Y.applyUpdate(doc, update)));
    return doc;
  }

  #integrate(updates: Uint8Array[]) {
    const doc = this.#doc;
    let applied: Uint8Array | undefined;
    const capture = (integrated: Uint8Array) => (applied = integrated);
    doc.on('update', capture);
    const { changed } = doc.transact((transaction) => {
      for (const update of updates) Y.applyUpdate(doc, update);
      return transaction;
    });
    doc.off('update', capture);
    const hasGap = doc.store.pendingStructs !== null || doc.store.pendingDs !== null;
    // Yjs would hold edits that depend on unseen ones, and apply them later unchecked. The client's next sync
    // resends them.
    doc.store.pendingStructs = null;
    doc.store.pendingDs = null;
    return { applied, hasGap, changed: [...changed.keys()] };
  }

  /** False if the update does not fit until the others are compacted. */
  #remember(applied: Uint8Array): boolean {
    if (this.#bytes + applied.length > LIMITS.notesBytes) return false;
    this.#accepted.push(applied);
    this.#bytes += applied.length;
    return true;
  }

  #accept(applied: Uint8Array): void {
    if (this.#remember(applied)) return;
    if (Y.encodeStateAsUpdate(this.#doc).length <= LIMITS.notesBytes) this.compact();
    else throw new CloseError(CLOSE.tooLarge, `A run's notes may take ${LIMITS.notesBytes} bytes.`);
  }
}
