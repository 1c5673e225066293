import * as Y from 'yjs';
import type { NoteStore } from '../../note-store.js';
import type { Database } from '../database.js';

function textsOf(updates: Uint8Array[]): Record<string, string> {
  const doc = new Y.Doc();
  doc.transact(() => updates.forEach((update) => Y.applyUpdate(doc, update)));
  const texts = [...doc.share.keys()].map((name) => [name, doc.getText(name).toString()] as const);
  return Object.fromEntries(texts.filter(([, text]) => text !== ''));
}

export function sqliteNoteStore(db: Database): NoteStore {
  const select = db.prepare<[string], Buffer>('SELECT bytes FROM note_updates WHERE run_id = ? ORDER BY id');
  const insert = db.prepare<[string, Uint8Array]>('INSERT INTO note_updates (run_id, bytes) VALUES (?, ?)');
  const clear = db.prepare<[string]>('DELETE FROM note_updates WHERE run_id = ?');
  const load = (runId: string) => select.pluck().all(runId);
  const replace = db.transaction((runId: string, state: Uint8Array) => {
    clear.run(runId);
    insert.run(runId, state);
  });

  return {
    texts: async (runId) => textsOf(load(runId)),
    load: async (runId) => load(runId),
    append: async (runId, update) => void insert.run(runId, update),
    replace: async (runId, state) => replace(runId, state),
  };
}
