import type { Sql } from '../../sql/sql.js';
import { toExactText, type ExactText } from '../../sql/telemetry/exact-text.js';
import type { TextChange, TextRows } from '../../sql/telemetry/texts.js';
import { hashOfStored, KEYED_APART, TextKeys } from './text-keys.js';

/** A text of this length has its hash in its row, where readers find large values. */
const LONG_LENGTH = 2048;

const REMOVE = `DELETE FROM texts WHERE id = ? AND uses = ?
  RETURNING iif(substr(hash, 1, 1) = '${KEYED_APART}', body, NULL)`;

const isShort = ({ text }: TextChange) => text!.body.length < LONG_LENGTH;

export function sqliteTextRows(): TextRows {
  const keys = new TextKeys();

  /** Deletes a text if these are its last uses, and returns whether they were. */
  async function remove(tx: Sql, { id, uses }: TextChange): Promise<boolean> {
    const shortBody = await tx.value<ExactText | null>(REMOVE, id, -uses);
    if (shortBody != null) await keys.remove(tx, hashOfStored(shortBody), id);
    return shortBody !== undefined;
  }

  return {
    find: (tx, hashes) => keys.find(tx, hashes),
    forget: () => keys.forget(),

    async save(tx, changes) {
      const added = changes.filter(({ isNew }) => isNew);
      await tx.insert(
        'texts',
        added.map((change) => {
          const { id, uses, text } = change;
          const hash = isShort(change) ? KEYED_APART + id.toString(36) : text!.hash;
          return [id, hash, uses, toExactText('sqlite', text!.body)];
        }),
      );
      for (const change of changes) {
        if (change.isNew || (change.uses < 0 && (await remove(tx, change)))) continue;
        await tx.run('UPDATE texts SET uses = uses + ? WHERE id = ?', change.uses, change.id);
      }
      if (added.length === 0) return;
      await keys.add(
        tx,
        added.filter(isShort).map(({ id, text }) => [text!.hash, id]),
      );
    },
  };
}
