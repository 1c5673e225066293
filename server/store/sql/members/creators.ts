import type { Actor } from '../../../../src/lib/protocol/access.js';
import type { CreatorStore } from '../../member-store.js';
import type { Sql } from '../sql.js';

export function creatorStore(sql: Sql): CreatorStore {
  return {
    add: (madeId, personId) =>
      sql.insert('creators (made_id, person_id)', [[madeId, personId]], 'DO NOTHING'),
    async get(madeId) {
      const query = 'SELECT kind, id, name FROM creators JOIN people ON id = person_id WHERE made_id = ?';
      return (await sql.get<Actor>(query, madeId)) ?? null;
    },
  };
}
