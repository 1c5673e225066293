import * as Y from 'yjs';
import type { NoteStore } from '../../note-store.js';
import type { Database } from '../database.js';

function textsOf(updates: Uint8Array[]): Record<string, string> {
  const doc = new Y.Doc();
  doc.transact(() => updates.forEach((update) => Y.applyUpdate(doc, update)));
  const texts = [...doc.share.keys()].map((name) => [name, doc.getText(name).toString()] as const);
  return Object.fromEntries(texts.filter(([, text]) => text !== ''));
}

const TABLES = {
  run: { table: 'note_updates', owner: 'run_id' },
  experiment: { table: 'experiment_note_updates', owner: 'experiment_id' },
};

export function sqliteNoteStore(db: Database, of: keyof typeof TABLES = 'run'): NoteStore {
  const { table, owner } = TABLES[of];
  const select = db.prepare<[string], Buffer>(`SELECT bytes FROM ${table} WHERE ${owner} = ? ORDER BY id`);
  const insert = db.prepare<[string, Uint8Array]>(`INSERT INTO ${table} (${owner}, bytes) VALUES (?, ?)`);
  const clear = db.prepare<[string]>(`DELETE FROM ${table} WHERE ${owner} = ?`);
  const load = (id: string) => select.pluck().all(id);
  const replace = db.transaction((id: string, state: Uint8Array) => {
    clear.run(id);
    insert.run(id, state);
  });

  return {
    texts: async (id) => textsOf(load(id)),
    load: async (id) => load(id),
    append: async (id, update) => void insert.run(id, update),
    replace: async (id, state) => replace(id, state),
  };
}
