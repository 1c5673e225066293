import { termsOf, type Term } from '../../../../../src/lib/domain/search-text.js';
import type { SessionFilter } from '../../../../../src/lib/protocol/telemetry.js';
import { attributeWord } from '../../../../telemetry/attribute-words.js';
import { AppError } from '../../../../util/errors.js';
import type { Sql } from '../../sql.js';
import { ATTRIBUTES, TEXT, type Hit, type Search } from './engine.js';
import { engineOf } from './engines.js';

/** A query with more terms is treated as a pasted passage, so all of them must be in one turn. */
const MAX_SEPARATE_TERMS = 8;
/** A search is common if it matches this many of the newest sessions. */
const PROBE = { sessions: 100, common: 8 };
/** After this many sessions have been tested, it is cheaper to list every match. */
const MAX_TESTED = 2000;

/** Returns those of the sessions that pass, in the same order. */
export type SessionTest = (sessions: number[]) => Promise<number[]>;

/** The sessions that match one search. A common word is looked up only for the sessions that are read. */
class Matcher {
  all: Set<number> | undefined;
  readonly #tested = new Map<number, boolean>();
  readonly #sql: Sql;
  readonly #search: Search;

  constructor(sql: Sql, search: Search) {
    this.#sql = sql;
    this.#search = search;
  }

  async loadAll(): Promise<Set<number>> {
    return (this.all ??= new Set(await engineOf(this.#sql).sessions(this.#sql, this.#search)));
  }

  async keep(sessions: number[]): Promise<number[]> {
    const untested = this.all ? [] : sessions.filter((id) => !this.#tested.has(id));
    if (this.#tested.size + untested.length > MAX_TESTED) await this.loadAll();
    else if (untested.length > 0) {
      const hits = await engineOf(this.#sql).among(this.#sql, this.#search, untested, 'first');
      for (const id of untested) this.#tested.set(id, false);
      for (const { session } of hits) this.#tested.set(session, true);
    }
    return sessions.filter((id) => (this.all ? this.all.has(id) : this.#tested.get(id)));
  }
}

const sessionsOf = (hits: Hit[]): Set<number> => new Set(hits.map(({ session }) => session));

/** The sessions in which one turn has all the terms. */
async function withinOneTurn(sql: Sql, terms: Term[], sessions: number[]): Promise<number[]> {
  const find = (some: Term[], among: number[], which: 'every' | 'first') =>
    engineOf(sql).among(sql, { kind: TEXT, terms: some }, among, which);
  const found = sessionsOf(await find(terms, sessions, 'first'));
  // A long turn is in several documents, which may each have some of the terms.
  const keyOf = ({ session, owner }: Hit) => `${session} ${owner}`;
  let left = sessions.filter((id) => !found.has(id));
  let turns: Set<string> | undefined;
  for (const term of terms) {
    if (left.length === 0) break;
    const hits = (await find([term], left, 'every')).filter((hit) => turns?.has(keyOf(hit)) ?? true);
    turns = new Set(hits.map(keyOf));
    left = [...sessionsOf(hits)];
  }
  for (const id of left) found.add(id);
  return sessions.filter((id) => found.has(id));
}

function attributeSearch(pair: string): Search {
  if (pair.indexOf('=') < 1)
    throw new AppError('invalid', `Write the attribute filter (attr) as key=value, not "${pair}".`);
  return { kind: ATTRIBUTES, terms: [{ words: [attributeWord(pair)], isPrefix: false }] };
}

/** The sessions whose session id, or one of whose trace ids, is the query. */
const namedBy = (sql: Sql, id: string): Promise<number[]> =>
  sql.column(
    `SELECT id FROM sessions WHERE session_id = ?
     UNION SELECT f.session FROM traces t JOIN fragments f ON f.trace = t.id WHERE t.trace_id = ?`,
    id,
    id.toLowerCase(),
  );

async function passAll(matchers: Matcher[], sessions: number[]): Promise<number[]> {
  // Those that have listed their matches cost nothing, so they go first.
  for (const matcher of matchers.toSorted((a, b) => Number(!a.all) - Number(!b.all))) {
    sessions = await matcher.keep(sessions);
  }
  return sessions;
}

/** Every match of the first search that is rare, if one is. */
async function firstRare(sql: Sql, matchers: Matcher[]): Promise<Set<number> | undefined> {
  const newest = await sql.column<number>('SELECT id FROM sessions ORDER BY id DESC LIMIT ?', PROBE.sessions);
  for (const matcher of matchers)
    if ((await matcher.keep(newest)).length < PROBE.common) return matcher.loadAll();
  return undefined;
}

/** All matching sessions, if a rare word or value makes listing them cheap. Otherwise a test. */
export type Matches = number[] | SessionTest;

/** Finds the sessions that match the filter's searches, or null if it has none. `labelled` match `q` by their scores. */
export async function findMatches(
  sql: Sql,
  filter: SessionFilter,
  labelled: number[],
): Promise<Matches | null> {
  const q = filter.q?.trim();
  const attributes = [...new Set(filter.attr)].map((pair) => new Matcher(sql, attributeSearch(pair)));
  if (!q && attributes.length === 0) return null;
  const named = new Set(q ? [...(await namedBy(sql, q)), ...labelled] : []);
  // Longer terms tend to be rarer.
  const terms = termsOf(q ?? '').sort((a, b) => b.words.join().length - a.words.join().length);
  if (q && terms.length === 0) return passAll(attributes, [...named]);

  const words = terms
    .slice(0, MAX_SEPARATE_TERMS)
    .map((term) => new Matcher(sql, { kind: TEXT, terms: [term] }));
  const test: SessionTest = async (sessions) => {
    let withWords = await passAll(words, sessions);
    if (terms.length > MAX_SEPARATE_TERMS) withWords = await withinOneTurn(sql, terms, withWords);
    const found = new Set(withWords);
    return passAll(
      attributes,
      sessions.filter((id) => found.has(id) || named.has(id)),
    );
  };
  const rare = await firstRare(sql, [...attributes, ...words]);
  return rare ? test([...new Set([...rare, ...named])]) : test;
}
