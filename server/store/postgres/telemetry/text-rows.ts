import { addCounts } from '../../sql/telemetry/counts.js';
import { toExactText } from '../../sql/telemetry/exact-text.js';
import type { TextChange, TextRows } from '../../sql/telemetry/texts.js';

/** Every node takes the rows in the same order, since all senders of one agent share its system prompt. */
const ADD_USES = `UPDATE texts t SET uses = t.uses + changed.uses FROM (
    SELECT id, c.uses FROM unnest(?::bigint[], ?::bigint[]) c (id, uses) JOIN texts USING (id)
    ORDER BY id FOR UPDATE OF texts
  ) changed WHERE t.id = changed.id RETURNING t.id, t.uses`;

const REMOVE = 'DELETE FROM texts WHERE id IN ? RETURNING octet_length(body)';

const rowOf = ({ id, uses, text }: TextChange) => [id, text!.hash, uses, toExactText('postgres', text!.body)];
const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

export const postgresTextRows: TextRows = {
  async find(tx, hashes) {
    const query = 'SELECT hash, id FROM texts WHERE hash IN ?';
    const rows = await tx.all<{ hash: string; id: number }>(query, hashes);
    // Of two copies, all nodes go on with the first.
    rows.sort((a, b) => b.id - a.id);
    return new Map(rows.map(({ hash, id }) => [hash, id]));
  },

  async save(tx, changes) {
    const added = changes.filter(({ isNew }) => isNew);
    await tx.insert('texts', added.map(rowOf));

    const old = changes.filter(({ isNew }) => !isNew);
    const ids = old.map(({ id }) => id);
    const uses = old.map((change) => change.uses);
    const updated = old.length ? await tx.all<{ id: number; uses: number }>(ADD_USES, ids, uses) : [];
    const unused = updated.filter((row) => row.uses <= 0).map(({ id }) => id);
    const removedBytes = unused.length ? sum(await tx.column<number>(REMOVE, unused)) : 0;

    // Another node may have deleted a text since this one found it. It comes back under the same id.
    const present = new Set(updated.map(({ id }) => id));
    const lost = old.filter(({ id, uses }) => uses > 0 && !present.has(id));
    await tx.insert('texts', lost.map(rowOf), '(id) DO UPDATE SET uses = texts.uses + excluded.uses');

    const addedBytes = sum([...added, ...lost].map(({ text }) => Buffer.byteLength(text!.body)));
    await addCounts(tx, { text_bytes: addedBytes - removedBytes });
  },
};
