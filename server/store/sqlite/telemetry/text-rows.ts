import { toExactText } from '../../sql/telemetry/exact-text.js';
import type { TextRows } from '../../sql/telemetry/texts.js';

export function sqliteTextRows(): TextRows {
  return {
    async find(tx, hashes) {
      const query = 'SELECT hash, id FROM texts WHERE hash IN ?';
      const rows = await tx.all<{ hash: string; id: number }>(query, hashes);
      return new Map(rows.map(({ hash, id }) => [hash, id]));
    },

    async save(tx, changes) {
      const added = changes.filter(({ isNew }) => isNew);
      await tx.insert(
        'texts',
        added.map(({ id, uses, text }) => [id, text!.hash, uses, toExactText('sqlite', text!.body)]),
      );
      for (const { id, uses, isNew } of changes) {
        if (isNew || (uses < 0 && (await tx.run('DELETE FROM texts WHERE id = ? AND uses = ?', id, -uses))))
          continue;
        await tx.run('UPDATE texts SET uses = uses + ? WHERE id = ?', uses, id);
      }
    },
  };
}
