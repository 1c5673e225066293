import { hashOf, isKey, weightOf, type Terms } from './terms.js';

// Every step reads a bounded number of rows, so the time does not grow with the store.
export const SAMPLE_SIZE = 512;
const LOOKUP = { terms: 64, rowsEach: 400, rows: 4000, atOnce: 16 };
const BUCKETS = 1 << 20;

/** Embeddings match the topic, while words match the specific case. At full weight, real embeddings ranked worse. */
const VECTOR_WEIGHT = 0.3;

/** For each key, at most `limit` sessions that have it. */
export type FindHolders = (keys: number[], limit: number) => Promise<number[][]>;

/** The ids with the highest scores, and among equals the newest. */
export const best = (scores: Iterable<[id: number, score: number]>, count: number): [number, number][] =>
  [...scores].sort(([a, first], [b, second]) => second - first || b - a).slice(0, count);

/** Scores other sessions against one session, by the cosine similarity of their TF-IDF weighted terms. */
export class TextSimilarity {
  readonly #documentCounts = new Uint16Array(BUCKETS);
  readonly #idf: number[];
  readonly #weights: number[];
  readonly #length: number;
  readonly #terms: Terms;

  /** `sample` has the terms of some of the store's sessions, which show how rare each term is. */
  constructor(terms: Terms, sample: Terms[]) {
    this.#terms = terms;
    for (const other of sample) for (const term of other) this.#documentCounts[hashOf(term) % BUCKETS]!++;
    const all = sample.length + 1;
    this.#idf = Array.from({ length: all }, (_, holders) => 1 + Math.log(all / (holders + 1)));
    this.#weights = Array.from(terms, (term) => this.#weigh(term));
    this.#length = Math.hypot(...this.#weights);
  }

  /** Returns the sessions that share the most of this session's highest-weighted terms. */
  async candidates(count: number, findHolders: FindHolders): Promise<number[]> {
    const keys = [...this.#terms.filter(isKey)].sort((a, b) => this.#weigh(b) - this.#weigh(a));
    const shared = new Map<number, number>();
    const found: number[][] = [];
    let [terms, rows] = [0, 0];
    for (const [at, term] of keys.entries()) {
      if (at === found.length) {
        // Do not ask for many more keys than the remaining rows allow, at the rate so far.
        const atOnce = Math.min(LOOKUP.atOnce, Math.ceil((LOOKUP.rows - rows) / (found.at(-1)?.length || 1)));
        found.push(...(await findHolders(keys.slice(at, at + atOnce).map(hashOf), LOOKUP.rowsEach)));
      }
      const holders = found[at]!;
      for (const id of holders) shared.set(id, (shared.get(id) ?? 0) + this.#weigh(term) ** 2);
      // The rarest terms often occur only in this session, so they do not count towards the limit.
      if (holders.length > 1) terms++;
      rows += holders.length;
      if (terms >= LOOKUP.terms || rows >= LOOKUP.rows) break;
    }
    return best(shared, count).map(([id]) => id);
  }

  /** From 0 to 1. */
  score(other: Terms): number {
    let [product, squares, at] = [0, 0, 0];
    for (const term of other) {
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

/** Turns the cosine distances between embeddings into scores from 0 to 1. */
export function vectorScores(others: { session: number; distance: number | null }[]): Map<number, number> {
  // The distance between unrelated texts depends on the model, so the upper quartile of distances counts as unrelated.
  // Below the sixth decimal place, a distance is only the rounding of whichever database worked it out.
  const rounded = others.map(({ distance }) => Math.max(0, Math.round((distance ?? 1) * 1e6) / 1e6));
  const unrelated =
    (others.length > 1 && rounded.toSorted((a, b) => b - a)[Math.floor((others.length - 1) / 4)]) || 1;
  return new Map(others.map(({ session }, at) => [session, Math.max(0, 1 - rounded[at]! / unrelated) ** 2]));
}

/** A vector only ever adds to the score, so a session that has no vector loses nothing by it. */
export const combinedScore = (text: number, vector: number): number =>
  1 - (1 - text) * (1 - VECTOR_WEIGHT * vector);
