import type { Actor } from '../../../../src/lib/protocol/access.js';
import type { CreatorStore } from '../../member-store.js';
import type { Database } from '../database.js';

export function sqliteCreatorStore(db: Database): CreatorStore {
  const add = db.prepare('INSERT INTO creators VALUES (?, ?) ON CONFLICT DO NOTHING');
  const get = db.prepare<[string], Actor>(
    'SELECT kind, id, name FROM creators JOIN people ON id = person_id WHERE made_id = ?',
  );
  return {
    add: async (madeId, personId) => void add.run(madeId, personId),
    get: async (madeId) => get.get(madeId) ?? null,
  };
}
