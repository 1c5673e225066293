import type { NoteStore } from '../../note-store.js';
import type { Database } from '../database.js';

export function sqliteNoteStore(_db: Database): NoteStore {
  return { texts: async () => ({}) };
}
