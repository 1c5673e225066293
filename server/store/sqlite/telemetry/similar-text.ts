import type { Connection } from './connection.js';
import { decodeTerms, hashOf, isKey, weightOf, wordOf, type Terms } from '../../../telemetry/search/terms.js';

// Every step reads a bounded number of rows, so the time does not grow with the store.
const SAMPLE = { runs: 64, length: 8 };
const LOOKUP = { terms: 64, rowsEach: 400, rows: 4000 };
const BUCKETS = 1 << 20;

/** Short runs of sessions spread evenly over the store, or all of a small one. */
function sample(sql: Connection): Buffer[] {
  const size = SAMPLE.runs * SAMPLE.length;
  if (sql.value('SELECT 1 FROM session_terms LIMIT 1 OFFSET ?', size) === undefined) {
    return sql.column('SELECT terms FROM session_terms');
  }
  const first = sql.value<number>('SELECT min(session) FROM session_terms')!;
  const step = (sql.value<number>('SELECT max(session) FROM session_terms')! + 1 - first) / SAMPLE.runs;
  const query = 'SELECT terms FROM session_terms WHERE session >= ? AND session < ? ORDER BY session LIMIT ?';
  return Array.from({ length: SAMPLE.runs }, (_, run) => {
    const [from, to] = [run, run + 1].map((at) => Math.round(first + at * step));
    return sql.column<Buffer>(query, from, to, SAMPLE.length);
  }).flat();
}

/** Scores other sessions against one session, by the cosine similarity of their TF-IDF weighted terms. */
export class TextSimilarity {
  readonly #documentCounts = new Uint16Array(BUCKETS);
  readonly #idf: number[];
  readonly #weights: number[];
  readonly #length: number;
  readonly #sql: Connection;
  readonly #terms: Terms;

  constructor(sql: Connection, terms: Terms) {
    this.#sql = sql;
    this.#terms = terms;
    const sessions = sample(sql);
    for (const bytes of sessions) {
      for (const term of decodeTerms(bytes)) this.#documentCounts[hashOf(term) % BUCKETS]!++;
    }
    const all = sessions.length + 1;
    this.#idf = Array.from({ length: all }, (_, holders) => 1 + Math.log(all / (holders + 1)));
    this.#weights = Array.from(terms, (term) => this.#weigh(term));
    this.#length = Math.hypot(...this.#weights);
  }

  /** Returns the sessions that share the most of this session's highest-weighted terms. */
  candidates(count: number): number[] {
    const keys = [...this.#terms.filter(isKey)].sort((a, b) => this.#weigh(b) - this.#weigh(a));
    const query = 'SELECT rowid FROM term_index WHERE term_index MATCH ? ORDER BY rowid DESC LIMIT ?';
    const shared = new Map<number, number>();
    let [terms, rows] = [0, 0];
    for (const term of keys) {
      const holders = this.#sql.column<number>(query, `"${wordOf(term)}"`, LOOKUP.rowsEach);
      for (const id of holders) shared.set(id, (shared.get(id) ?? 0) + this.#weigh(term) ** 2);
      // The rarest terms often occur only in this session, so they do not count towards the limit.
      if (holders.length > 1) terms++;
      rows += holders.length;
      if (terms >= LOOKUP.terms || rows >= LOOKUP.rows) break;
    }
    return [...shared]
      .sort(([a, first], [b, second]) => second - first || b - a)
      .slice(0, count)
      .map(([id]) => id);
  }

  /** From 0 to 1. */
  score(id: number): number {
    const bytes = this.#sql.value<Buffer>('SELECT terms FROM session_terms WHERE session = ?', id);
    if (!bytes) return 0;
    let [product, squares, at] = [0, 0, 0];
    for (const term of decodeTerms(bytes)) {
      const weight = this.#weigh(term);
      squares += weight * weight;
      while (at < this.#terms.length && hashOf(this.#terms[at]!) < hashOf(term)) at++;
      if (at < this.#terms.length && hashOf(this.#terms[at]!) === hashOf(term))
        product += weight * this.#weights[at]!;
    }
    return product && product / (this.#length * Math.sqrt(squares));
  }

  #weigh(term: number): number {
    // Terms that share a bucket can count one session twice.
    return weightOf(term) * (this.#idf[this.#documentCounts[hashOf(term) % BUCKETS]!] ?? 1);
  }
}
