// A tsvector forgets positions past 16,383, and past 256 for one word. So the index only finds the documents that have
// all the words, and a phrase is tested on the stored words, which are in lower case with one space between them.
import { MAX_PHRASE_LENGTH } from '../../../telemetry/search/documents.js';
import { encodeTerms, keysOf } from '../../../telemetry/search/terms.js';
import type { Sql } from '../../sql/sql.js';
import {
  ATTRIBUTES,
  type DocumentChanges,
  type DocumentKind,
  type Search,
  type SearchEngine,
} from '../../sql/telemetry/search/engine.js';
import { distances, saveVector } from './vectors.js';

/** All but a single space between two words. */
const SEPARATORS = /[^a-z0-9\x80-\uffff]{2,}|[^a-z0-9\x80-\uffff ]/g;
const LONG_WORD = /(?<![^ ])[^ ]{401,}/g;
const HAS_PHRASE = "strpos(' ' || words || ' ', ?) > 0";
/** One statement carries at most about this many characters. */
const MAX_BATCH_LENGTH = 4_000_000;

/** A lexeme has at most 2 kB, so a long word becomes a phrase, with a mark on both sides of each cut. */
const cutWord = (word: string): string =>
  word
    .slice(0, MAX_PHRASE_LENGTH)
    .match(/.{1,400}/gsu)!
    .join('· ·');

/** Splits words as SQLite's `ascii` tokenizer does. No query holds the marks that are added here. */
function normalize(kind: DocumentKind, text: string): string {
  if (kind === ATTRIBUTES) return `§${text.trim().replaceAll(' ', ' §')}`;
  return text.toLowerCase().replace(SEPARATORS, ' ').trim().replace(LONG_WORD, cutWord);
}

/** For each term, a query of the index and the text to look for. Words hold no quotes or backslashes. */
const partsOf = ({ kind, terms }: Search) =>
  terms.map(({ words, isPrefix }) => {
    const phrase = normalize(kind, words.join(' '));
    return {
      query: `'${phrase.replaceAll(' ', "' & '")}'${isPrefix ? ':*' : ''}`,
      phrase: ` ${phrase}${isPrefix ? '' : ' '}`,
      isOneWord: !phrase.includes(' '),
    };
  });

/** With too little memory for its matches, a scan forgets which rows they were, and works out their words again. */
const makeRoomForMatches = (sql: Sql) => sql.run("SET LOCAL work_mem = '128MB'");

const columnsOf = <Row>(rows: Row[], ...names: (keyof Row)[]) =>
  names.map((name) => rows.map((row) => row[name]) as number[]);

async function removeDocuments(sql: Sql, { removedSessions, removals }: DocumentChanges): Promise<void> {
  if (removedSessions.length > 0)
    await sql.run('DELETE FROM search_documents WHERE session IN ?', removedSessions);
  if (removals.length === 0) return;
  // OFFSET 0 makes it a lookup for each row, whatever the planner believes about the table's size.
  await sql.run(
    `DELETE FROM search_documents WHERE ctid = ANY (ARRAY (
       SELECT found.ctid FROM unnest(?::bigint[], ?::smallint[], ?::bigint[], ?::bigint[], ?::bigint[], ?::bigint[])
         AS r (session, kind, owner, first, last, keep),
       LATERAL (SELECT ctid FROM search_documents d WHERE (d.session, d.kind, d.owner) = (r.session, r.kind, r.owner)
         AND d.piece BETWEEN r.first AND r.last AND d.hash IS DISTINCT FROM r.keep OFFSET 0) found))`,
    ...columnsOf(removals, 'session', 'kind', 'owner', 'firstPiece', 'lastPiece', 'keep'),
  );
}

async function addDocuments(sql: Sql, { pieces }: DocumentChanges): Promise<void> {
  for (let at = 0; at < pieces.length;) {
    // A piece's documents go in one statement, which does not see its own rows.
    const rows = [];
    for (let length = 0; at < pieces.length && length < MAX_BATCH_LENGTH; at++) {
      const piece = pieces[at]!;
      for (const document of piece.documents) {
        const words = normalize(piece.kind, document);
        if (words) rows.push({ ...piece, words });
        length += words.length;
      }
    }
    await sql.run(
      `INSERT INTO search_documents (session, kind, owner, piece, hash, words)
       SELECT * FROM unnest(?::bigint[], ?::smallint[], ?::bigint[], ?::bigint[], ?::bigint[], ?::text[])
         AS r (session, kind, owner, piece, hash, words)
       WHERE r.hash IS NULL OR NOT EXISTS (SELECT FROM search_documents d
         WHERE (d.session, d.kind, d.owner, d.piece) = (r.session, r.kind, r.owner, r.piece) OFFSET 0)`,
      ...columnsOf(rows, 'session', 'kind', 'owner', 'piece', 'hash', 'words'),
    );
  }
}

export const postgresSearch: SearchEngine = {
  async changeDocuments(sql, changes) {
    await removeDocuments(sql, changes);
    await addDocuments(sql, changes);
  },

  async sessions(sql, search) {
    const parts = partsOf(search);
    const phrases = parts.filter(({ isOneWord }) => !isOneWord).map(({ phrase }) => phrase);
    const tests = ['search_lexemes(words) @@ ?::tsquery', ...phrases.map(() => HAS_PHRASE)];
    await makeRoomForMatches(sql);
    return sql.column(
      `SELECT DISTINCT session FROM (SELECT session FROM search_documents WHERE ${tests.join(' AND ')} OFFSET 0) found`,
      parts.map(({ query }) => query).join(' & '),
      ...phrases,
    );
  },

  tracesWith: (sql, words) =>
    sql.column(
      'SELECT DISTINCT owner FROM search_documents WHERE search_lexemes(words) @@ ?::tsquery',
      words.map((word) => `'${normalize(ATTRIBUTES, word)}'`).join(' | '),
    ),

  among(sql, search, sessions, which) {
    const phrases = partsOf(search).map(({ phrase }) => phrase);
    return sql.all(
      `SELECT wanted AS session, owner, piece FROM unnest(?::bigint[]) wanted, LATERAL (
         SELECT owner, piece FROM (
           SELECT * FROM search_documents WHERE session = wanted AND kind = ? ORDER BY owner, piece OFFSET 0) d
         WHERE ${phrases.map(() => HAS_PHRASE).join(' AND ')} LIMIT ${which === 'every' ? 'ALL' : 1}) found`,
      sessions,
      search.kind,
      ...phrases,
    );
  },

  async changeTerms(sql, removed, added) {
    if (removed.length > 0) await sql.run('DELETE FROM session_terms WHERE session IN ?', removed);
    await sql.insert(
      'session_terms (session, sample_rank, keys, terms)',
      added.map(({ session, sampleRank, terms }) => [
        session,
        sampleRank,
        `{${keysOf(terms).join()}}`,
        encodeTerms(terms),
      ]),
    );
  },

  async holders(sql, keys, limit) {
    const lists = await sql.column<string>(
      `SELECT array_to_string(ARRAY (
         SELECT session FROM (SELECT session FROM session_terms WHERE keys @> ARRAY[key] OFFSET 0) found
         ORDER BY session DESC LIMIT ?), ' ')
       FROM unnest(?::integer[]) WITH ORDINALITY AS wanted (key, n) ORDER BY n`,
      limit,
      keys,
    );
    return lists.map((list) => (list ? list.split(' ').map(Number) : []));
  },

  saveVector,
  distances,

  async clear(sql) {
    await sql.run('TRUNCATE search_documents, session_terms');
  },
};
