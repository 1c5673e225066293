import * as Y from 'yjs';
import type { NoteStore } from '../note-store.js';
import type { Sql } from './sql.js';

function docOf(updates: Uint8Array[]): Y.Doc {
  const doc = new Y.Doc();
  doc.transact(() => updates.forEach((update) => Y.applyUpdate(doc, update)));
  return doc;
}

function textsOf(doc: Y.Doc): Record<string, string> {
  const texts = [...doc.share.keys()].map((name) => [name, doc.getText(name).toString()] as const);
  return Object.fromEntries(texts.filter(([, text]) => text !== ''));
}

const TABLES = {
  run: { table: 'note_updates', owner: 'run_id' },
  experiment: { table: 'experiment_note_updates', owner: 'experiment_id' },
};

export function noteStore(sql: Sql, of: keyof typeof TABLES = 'run'): NoteStore {
  const { table, owner } = TABLES[of];
  const load = (id: string) =>
    sql.column<Buffer>(`SELECT bytes FROM ${table} WHERE ${owner} = ? ORDER BY id`, id);
  const append = (to: Sql, id: string, update: Uint8Array) =>
    to.run(`INSERT INTO ${table} (${owner}, bytes) VALUES (?, ?)`, id, update);

  return {
    texts: async (id) => textsOf(docOf(await load(id))),
    load,
    append: async (id, update) => void (await append(sql, id, update)),
    compact: (id) =>
      sql.transaction(async (tx) => {
        await tx.lock([`notes:${id}`]);
        // Only the rows that were deleted are merged, so one that another node adds meanwhile stays.
        const rows = await tx.all<{ id: number; bytes: Buffer }>(
          `DELETE FROM ${table} WHERE ${owner} = ? RETURNING id, bytes`,
          id,
        );
        const updates = rows.sort((a, b) => a.id - b.id).map(({ bytes }) => bytes);
        if (updates.length > 0) await append(tx, id, Y.encodeStateAsUpdate(docOf(updates)));
      }),
  };
}
