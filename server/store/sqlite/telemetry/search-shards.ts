// Erasing a word from an FTS5 table means rewriting the table. So documents fill a series of tables of a bounded size,
// the shards, and deleting a session rewrites only those that held it, however large the store is.
import { TEXT, type DocumentKind } from '../../sql/telemetry/search/engine.js';
import type { Sql } from '../../sql/sql.js';

/** A shard takes no more documents once it was given this many characters. */
export const SHARD_LENGTH = 10_000_000;
const PAGES_PER_STEP = 500;

/** The index of similar sessions holds only short hashes, and is read a hundred times a search, so it is not split. */
export const TERMS_SHARD = 0;

export const tableOf = (shard: number): string => `words_${shard}`;

/** The newest first. */
export const shardsOf = (sql: Sql, kind: DocumentKind): Promise<number[]> =>
  sql.column('SELECT id FROM search_shards WHERE kind = ? ORDER BY id DESC', kind);

export interface OpenShard {
  id: number;
  length: number;
  lastNumber: number;
}

/** The shard that takes new documents of this kind. */
export async function openShard(sql: Sql, kind: DocumentKind): Promise<OpenShard> {
  const last = await sql.get<OpenShard>(
    `SELECT id, length, (SELECT coalesce(max(number), 0) FROM search_documents WHERE shard = id) AS lastNumber
     FROM search_shards WHERE kind = ? ORDER BY id DESC LIMIT 1`,
    kind,
  );
  if (last && last.length < SHARD_LENGTH) return last;

  // The turns of the shard before the last have mostly ended. Erase their earlier versions, or a deletion would have to.
  await sql.run(
    `UPDATE search_shards SET erasure = 'due' WHERE has_removals AND length < 2 * ?
     AND id = (SELECT max(id) FROM search_shards WHERE kind = ? AND id < ?)`,
    SHARD_LENGTH,
    kind,
    last?.id ?? 0,
  );
  const id = (await sql.value<number>(
    'INSERT INTO search_shards VALUES (NULL, ?, 0, 0, NULL) RETURNING id',
    kind,
  ))!;
  const table = tableOf(id);
  const options = `content = '', contentless_delete = 1, tokenize = 'ascii', detail = ${kind === TEXT ? 'full' : 'none'}`;
  await sql.run(`CREATE VIRTUAL TABLE ${table} USING fts5 (words, ${options})`);
  // Every commit adds a small segment. Merging eight at a time, not four, rewrites each word less often.
  await sql.run(`INSERT INTO ${table} (${table}, rank) VALUES ('automerge', 8)`);
  return { id, length: 0, lastNumber: 0 };
}

const isEmpty = async (sql: Sql, shard: number): Promise<boolean> =>
  shard !== TERMS_SHARD && !(await sql.value('SELECT 1 FROM search_documents WHERE shard = ?', shard));

/** Removes documents from a shard, once their entries are gone. Their words stay in the file until it is erased. */
export async function removeFromShard(sql: Sql, shard: number, numbers: number[]): Promise<void> {
  // FTS5 writes out a segment whenever rowids go backwards.
  for (const number of numbers.sort((a, b) => a - b)) {
    await sql.run(`DELETE FROM ${tableOf(shard)} WHERE rowid = CAST(? AS INTEGER)`, number);
  }
  await sql.run('UPDATE search_shards SET has_removals = 1 WHERE id = ?', shard);
  if (await isEmpty(sql, shard))
    await sql.run("UPDATE search_shards SET erasure = 'due' WHERE id = ?", shard);
}

export async function dropShard(sql: Sql, shard: number): Promise<void> {
  await sql.run(`DROP TABLE ${tableOf(shard)}`);
  await sql.run('DELETE FROM search_shards WHERE id = ?', shard);
}

async function dropIfEmpty(sql: Sql, shard: number): Promise<boolean> {
  if (!(await isEmpty(sql, shard))) return false;
  await dropShard(sql, shard);
  return true;
}

/** Merges a few pages, and returns whether there was anything to merge. `all` starts a merge that `due` continues. */
async function merge(sql: Sql, shard: number, which: 'all' | 'due'): Promise<boolean> {
  const changes = async () => (await sql.value<number>('SELECT total_changes()'))!;
  const [table, before] = [tableOf(shard), await changes()];
  const pages = which === 'all' ? -PAGES_PER_STEP : PAGES_PER_STEP;
  await sql.run(`INSERT INTO ${table} (${table}, rank) VALUES ('merge', ${pages})`);
  return (await changes()) - before > 1;
}

export async function scheduleErasure(sql: Sql, withTerms: boolean): Promise<void> {
  const update = "UPDATE search_shards SET erasure = 'due' WHERE has_removals AND (? OR id <> ?)";
  await sql.run(update, Number(withTerms), TERMS_SHARD);
}

const NEXT_TO_ERASE =
  'SELECT id, erasure FROM search_shards WHERE erasure IS NOT NULL ORDER BY id DESC LIMIT 1';

export const isErasureDue = async (sql: Sql): Promise<boolean> =>
  (await sql.get(NEXT_TO_ERASE)) !== undefined;

/** Does one short step of the erasure that is due. */
export async function eraseSome(sql: Sql): Promise<void> {
  const shard = await sql.get<{ id: number; erasure: 'due' | 'merging' }>(NEXT_TO_ERASE);
  // A merge that is under way may have copied the words before they were removed, so it must finish first.
  if (!shard || (await dropIfEmpty(sql, shard.id)) || (await merge(sql, shard.id, 'due'))) return;
  if (shard.erasure === 'due') {
    await merge(sql, shard.id, 'all');
    await sql.run("UPDATE search_shards SET erasure = 'merging', has_removals = 0 WHERE id = ?", shard.id);
  } else await sql.run('UPDATE search_shards SET erasure = NULL WHERE id = ?', shard.id);
}

/** FTS5 finds a merge due once a tenth of the documents in it have been removed. */
export async function reclaimSome(sql: Sql): Promise<boolean> {
  for (const shard of await sql.column<number>('SELECT id FROM search_shards WHERE has_removals')) {
    if ((await dropIfEmpty(sql, shard)) || (await merge(sql, shard, 'due'))) return true;
  }
  return false;
}
