import type { Sql } from '../../sql/sql.js';
import { fromExactText, type ExactText } from '../../sql/telemetry/exact-text.js';
import { readState, writeState } from '../../sql/telemetry/state.js';
import { hashText } from '../../sql/telemetry/texts.js';

/** About 3 MB of memory. */
const MAX_PENDING = 32_768;

/** Marks a row of `texts` whose hash is in `text_keys`. No hash starts with it. */
export const KEYED_APART = '~';

export const hashOfStored = (body: ExactText): string => hashText(fromExactText('sqlite', body)).hash;

/**
 * Finds short texts by hash. Hashes are random, so writing each at once would rewrite a page of the index for every
 * text in a large store. They wait in memory instead, and go to `text_keys` with their neighbours. After a restart or a
 * rollback, those that were waiting are computed again from the texts.
 */
export class TextKeys {
  /** In order of id. */
  #pending: Map<string, number> | undefined;

  async find(tx: Sql, hashes: string[]): Promise<Map<string, number>> {
    const pending = await this.#load(tx);
    const found = new Map<string, number>();
    const others: string[] = [];
    for (const hash of hashes) {
      const id = pending.get(hash);
      if (id === undefined) others.push(hash);
      else found.set(hash, id);
    }
    const rows = await tx.all<{ hash: string; id: number }>(
      `SELECT j.value AS hash, coalesce(k.id, t.id) AS id FROM json_each(?) j
       LEFT JOIN text_keys k ON k.hash = j.value LEFT JOIN texts t ON t.hash = j.value
       WHERE coalesce(k.id, t.id) IS NOT NULL`,
      others,
    );
    for (const { hash, id } of rows) found.set(hash, id);
    return found;
  }

  async add(tx: Sql, keys: [hash: string, id: number][]): Promise<void> {
    const pending = await this.#load(tx);
    for (const [hash, id] of keys) pending.set(hash, id);
    while (pending.size > MAX_PENDING) {
      const [oldest = ''] = pending.keys();
      await this.#write(tx, pending, oldest.charAt(0));
    }
  }

  async remove(tx: Sql, hash: string, id: number): Promise<void> {
    this.#pending?.delete(hash);
    await tx.run('DELETE FROM text_keys WHERE hash = ? AND id = ?', hash, id);
  }

  forget(): void {
    this.#pending = undefined;
  }

  /** Writes the waiting keys that start with `prefix`. */
  async #write(tx: Sql, pending: Map<string, number>, prefix: string): Promise<void> {
    const keys: [string, number][] = [];
    pending.forEach((id, hash) => hash.startsWith(prefix) && keys.push([hash, id]));
    await tx.insert('text_keys', keys, 'DO NOTHING');
    for (const [hash] of keys) pending.delete(hash);
    const [firstWaiting] = pending.values();
    await writeState(tx, 'textsKeyed', firstWaiting === undefined ? keys.at(-1)![1] : firstWaiting - 1);
  }

  async #load(tx: Sql): Promise<Map<string, number>> {
    if (this.#pending) return this.#pending;
    const last = (await tx.value<number | null>('SELECT max(id) FROM texts')) ?? 0;
    const keyed = (await readState(tx, 'textsKeyed')) ?? Infinity;
    // The ids of the latest texts may be used again once those are deleted.
    if (keyed > last) await writeState(tx, 'textsKeyed', last);
    const pending = new Map<string, number>();
    for (let after = keyed; after < last;) {
      const rows = await tx.all<{ id: number; body: ExactText }>(
        'SELECT id, body FROM texts WHERE id > ? AND substr(hash, 1, 1) = ? ORDER BY id LIMIT 2000',
        after,
        KEYED_APART,
      );
      for (const { id, body } of rows) pending.set(hashOfStored(body), id);
      after = rows.at(-1)?.id ?? last;
    }
    return (this.#pending = pending);
  }
}
