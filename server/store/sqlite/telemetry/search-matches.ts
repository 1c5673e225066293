import { termsOf, type Term } from '../../../../src/lib/domain/search-text.js';
import type { SessionFilter } from '../../../../src/lib/protocol/telemetry.js';
import { AppError } from '../../../util/errors.js';
import { sessionsLabelled } from '../scores/joins.js';
import { attributeWord } from './attribute-words.js';
import type { Connection } from './connection.js';
import type { IndexName } from './search-index.js';

/** A query with more terms is treated as a pasted passage, so all of them must be in one turn. */
const MAX_SEPARATE_TERMS = 8;
/** A prefix is expanded into at most this many whole words. */
const MAX_COMPLETIONS = 24;
/** A search that matches fewer documents than this is loaded at once. */
const FEW_DOCUMENTS = 2000;
/** Larger searches are loaded on demand, this many sessions at a time. */
const SESSIONS_PER_BLOCK = 256;

/** Words contain no quotes or other ASCII punctuation, so user input cannot be read as FTS5 syntax. */
const phrase = (words: string[]): string => `"${words.join(' ')}"`;

/** The indexed words that start with `prefix`, or null if there are too many. */
function completionsOf(sql: Connection, prefix: string): string[] | null {
  const words: string[] = [];
  for (let from = prefix; words.length <= MAX_COMPLETIONS; from = `${words.at(-1)}\x01`) {
    const word = sql.value<string>('SELECT term FROM text_words WHERE term >= ? ORDER BY term LIMIT 1', from);
    if (!word?.startsWith(prefix)) return words;
    words.push(word);
  }
  return null;
}

/** Expands a prefix into whole words where it can. FTS5 loads every match of a prefix, but can seek within a word's. */
export function toMatchExpression(sql: Connection, { words, isPrefix }: Term): string {
  if (!isPrefix) return phrase(words);
  const endings = completionsOf(sql, words.at(-1) ?? '');
  if (endings === null) return `${phrase(words)}*`;
  return `(${endings.map((word) => phrase(words.with(-1, word))).join(' OR ') || phrase(words)})`;
}

/** The sessions in which one expression has a match. */
class Search {
  /** All matching sessions, or null if there are many. */
  readonly few: Set<number> | null;
  readonly #blocks = new Map<number, Set<number>>();
  readonly #blockSize: number;
  readonly #sql: Connection;
  readonly #index: IndexName;
  readonly #expression: string;

  constructor(sql: Connection, index: IndexName, expression: string) {
    this.#sql = sql;
    this.#index = index;
    this.#expression = expression;
    const first = this.#sessions(`LIMIT ${FEW_DOCUMENTS}`);
    this.few = first.length < FEW_DOCUMENTS ? new Set(first) : null;
    this.#blockSize = expression.includes('*') ? 2 ** 30 : SESSIONS_PER_BLOCK;
  }

  has(session: number): boolean {
    if (this.few) return this.few.has(session);
    const from = session - (session % this.#blockSize);
    let block = this.#blocks.get(from);
    if (!block) {
      block = new Set(
        this.#sessions('AND rowid >= ? << 32 AND rowid < ? << 32', from, from + this.#blockSize),
      );
      this.#blocks.set(from, block);
    }
    return block.has(session);
  }

  #sessions(rest: string, ...values: number[]): number[] {
    const documents = `SELECT rowid FROM ${this.#index} WHERE ${this.#index} MATCH ? ${rest}`;
    const query = `SELECT json_group_array(rowid >> 32) FROM (${documents})`;
    return JSON.parse(this.#sql.value<string>(query, this.#expression, ...values) ?? '[]') as number[];
  }
}

function textSearches(sql: Connection, q: string): Search[] {
  const terms = termsOf(q).map((term) => toMatchExpression(sql, term));
  const expressions = terms.length > MAX_SEPARATE_TERMS ? [terms.join(' AND ')] : terms;
  // An empty phrase, for a query of punctuation alone, matches nothing.
  return (terms.length ? expressions : ['""']).map((expression) => new Search(sql, 'text_index', expression));
}

function attributeSearch(sql: Connection, pair: string): Search {
  if (pair.indexOf('=') < 1)
    throw new AppError('invalid', `Write the attribute filter (attr) as key=value, not "${pair}".`);
  return new Search(sql, 'attribute_index', phrase([attributeWord(pair)]));
}

/** The sessions whose session id, or one of whose trace ids, is the query. */
function namedBy(sql: Connection, id: string): number[] {
  const query = `SELECT id FROM sessions WHERE session_id = ?
    UNION SELECT f.session FROM traces t JOIN fragments f ON f.trace = t.id WHERE t.trace_id = lower(?)`;
  return sql.column(query, id, id);
}

export interface Matches {
  /** All matching sessions, if a rare word or value makes listing them cheap. Otherwise null. */
  few: number[] | null;
  has: (session: number) => boolean;
}

/** Finds the sessions that match the filter's text and attribute searches. Returns null if it has neither. */
export function findMatches(sql: Connection, filter: SessionFilter): Matches | null {
  const q = filter.q?.trim();
  const attributes = [...new Set(filter.attr)].map((pair) => attributeSearch(sql, pair));
  if (!q && attributes.length === 0) return null;
  const words = q ? textSearches(sql, q) : [];
  const named = new Set(q ? [...namedBy(sql, q), ...sessionsLabelled(sql, q)] : []);
  const has = (session: number) =>
    attributes.every((search) => search.has(session)) &&
    (words.every((search) => search.has(session)) || named.has(session));
  const rare = [...attributes, ...words].find((search) => search.few)?.few;
  return { few: rare ? [...rare, ...named].filter(has) : null, has };
}
