import { encodeTerms, keysOf } from '../../../telemetry/search/terms.js';
import { groupBy } from '../../../util/group-by.js';
import type { Sql } from '../../sql/sql.js';
import {
  ATTRIBUTES,
  TEXT,
  type DocumentChanges,
  type DocumentKind,
  type Hit,
  type Piece,
  type Search,
  type SearchEngine,
} from '../../sql/telemetry/search/engine.js';
import {
  dropShard,
  openShard,
  removeFromShard,
  SHARD_LENGTH,
  shardsOf,
  tableOf,
  TERMS_SHARD,
} from './search-shards.js';
import { distances, saveVector } from './vectors.js';

const TERMS = tableOf(TERMS_SHARD);
const OF_OWNER = 'session = ? AND kind = ? AND owner = ?';

interface Place {
  shard: number;
  number: number;
}

/** Words contain no quotes or other ASCII punctuation, so user input cannot be read as FTS5 syntax. */
const expressionOf = ({ terms }: Search): string =>
  terms.map(({ words, isPrefix }) => `"${words.join(' ')}"${isPrefix ? '*' : ''}`).join(' AND ');

const wordOf = (key: number): string => key.toString(36);

/** Returns the pieces that are not stored yet. */
async function removeDocuments(
  sql: Sql,
  { removedSessions, removals, pieces }: DocumentChanges,
): Promise<Piece[]> {
  // Most sessions are new, and have nothing to look up.
  const known = new Set(
    await sql.column<number>(
      'SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM search_documents WHERE session = value)',
      JSON.stringify([...new Set([...removedSessions, ...removals.map(({ session }) => session)])]),
    ),
  );
  if (known.size === 0) return pieces;
  const remove = (where: string, ...values: number[]) =>
    sql.all<Place>(`DELETE FROM search_documents WHERE ${where} RETURNING shard, number`, ...values);
  const places: Place[][] = [];
  for (const session of removedSessions) places.push(await remove('session = ?', session));
  for (const { session, kind, owner, firstPiece, lastPiece, keep } of removals) {
    if (!known.has(session)) continue;
    const where = `${OF_OWNER} AND piece BETWEEN ? AND ? AND hash IS NOT ?`;
    places.push(await remove(where, session, kind, owner, firstPiece, lastPiece, keep));
  }
  for (const [shard, own] of groupBy(places.flat(), ({ shard }) => shard)) {
    await removeFromShard(
      sql,
      shard,
      own.map(({ number }) => number),
    );
  }

  const missing: Piece[] = [];
  for (const it of pieces) {
    const query = `SELECT 1 FROM search_documents WHERE ${OF_OWNER} AND piece = ?`;
    const mayBeStored = it.hash !== null && known.has(it.session);
    if (!mayBeStored || !(await sql.value(query, it.session, it.kind, it.owner, it.piece))) missing.push(it);
  }
  return missing;
}

async function addDocuments(sql: Sql, kind: DocumentKind, pieces: Piece[]): Promise<void> {
  const documents = pieces.flatMap((it) =>
    it.kind === kind ? it.documents.map((words) => ({ it, words })) : [],
  );
  for (let at = 0; at < documents.length;) {
    const { id, length, lastNumber } = await openShard(sql, kind);
    const first = at;
    let filled = length;
    while (at < documents.length && filled < SHARD_LENGTH) filled += documents[at++]!.words.length;
    const added = documents.slice(first, at);
    await sql.run('UPDATE search_shards SET length = ? WHERE id = ?', filled, id);
    await sql.insert(
      'search_documents',
      added.map(({ it }, n) => [id, lastNumber + 1 + n, it.session, kind, it.owner, it.piece, it.hash]),
    );
    await sql.insert(
      `${tableOf(id)} (rowid, words)`,
      added.map(({ words }, n) => [lastNumber + 1 + n, words]),
    );
  }
}

/** Joins a shard's matches `w` with their entries `d`. */
const matchesIn = (shard: number): string =>
  `${tableOf(shard)} w CROSS JOIN search_documents d ON d.shard = ${shard} AND d.number = w.rowid
   WHERE w.${tableOf(shard)} MATCH ?`;

async function distinct(sql: Sql, column: string, kind: DocumentKind, expression: string): Promise<number[]> {
  const found = new Set<number>();
  for (const shard of await shardsOf(sql, kind)) {
    const query = `SELECT DISTINCT d.${column} FROM ${matchesIn(shard)}`;
    for (const value of await sql.column<number>(query, expression)) found.add(value);
  }
  return [...found];
}

export const sqliteSearch: SearchEngine = {
  async changeDocuments(sql, changes) {
    const pieces = await removeDocuments(sql, changes);
    for (const kind of [TEXT, ATTRIBUTES] as const) await addDocuments(sql, kind, pieces);
  },

  sessions: (sql, search) => distinct(sql, 'session', search.kind, expressionOf(search)),
  tracesWith: (sql, words) =>
    distinct(sql, 'owner', ATTRIBUTES, words.map((word) => `"${word}"`).join(' OR ')),

  async among(sql, search, sessions, which) {
    const ranges = await sql.all<{ shard: number; first: number; last: number; numbers: string }>(
      `SELECT shard, min(number) AS first, max(number) AS last, json_group_array(number) AS numbers
       FROM search_documents INDEXED BY search_documents_by_owner WHERE session IN ? AND kind = ? GROUP BY shard`,
      sessions,
      search.kind,
    );
    const found: Hit[][] = [];
    for (const { shard, first, last, numbers } of ranges) {
      const hits = await sql.all<Hit>(
        `SELECT d.session, d.owner, d.piece FROM ${matchesIn(shard)}
         AND w.rowid BETWEEN CAST(? AS INTEGER) AND CAST(? AS INTEGER) AND +w.rowid IN (SELECT value FROM json_each(?))`,
        expressionOf(search),
        first,
        last,
        numbers,
      );
      found.push(hits);
    }
    if (which === 'every') return found.flat();
    const firstLast = found.flat().sort((a, b) => b.owner - a.owner || b.piece - a.piece);
    return [...new Map(firstLast.map((hit) => [hit.session, hit])).values()];
  },

  async changeTerms(sql, removed, added) {
    if (removed.length > 0) {
      await sql.run('DELETE FROM session_terms WHERE session IN ?', removed);
      await removeFromShard(sql, TERMS_SHARD, removed);
    }
    added.sort((a, b) => a.session - b.session);
    await sql.insert(
      'session_terms (session, terms, sample_rank)',
      added.map(({ session, terms, sampleRank }) => [session, encodeTerms(terms), sampleRank]),
    );
    await sql.insert(
      `${TERMS} (rowid, words)`,
      added.map(({ session, terms }) => [session, keysOf(terms).map(wordOf).join(' ')]),
    );
  },

  holders(sql, keys, limit) {
    const query = `SELECT rowid FROM ${TERMS} WHERE ${TERMS} MATCH ? ORDER BY rowid DESC LIMIT ?`;
    return Promise.all(keys.map((key) => sql.column<number>(query, `"${wordOf(key)}"`, limit)));
  },

  saveVector,
  distances,

  async clear(sql) {
    for (const kind of [TEXT, ATTRIBUTES] as const) {
      for (const shard of await shardsOf(sql, kind)) await dropShard(sql, shard);
    }
    await sql.run(`INSERT INTO ${TERMS} (${TERMS}) VALUES ('delete-all')`);
    for (const table of ['search_documents', 'session_terms']) await sql.run(`DELETE FROM ${table}`);
  },
};
