import { createHash } from 'node:crypto';
import { splitDocument } from '../../../../telemetry/search/documents.js';
import { encodeTerms, sampleRankOf, type Terms } from '../../../../telemetry/search/terms.js';
import type { Sql } from '../../sql.js';
import { touchHours } from '../aggregates/hours.js';
import { ATTRIBUTES, TEXT, type DocumentChanges, type DocumentKind, type SessionTerms } from './engine.js';
import { engineOf } from './engines.js';

const LAST_PIECE = Number.MAX_SAFE_INTEGER;
const NO_HASH = -1;

interface OwnerChanges {
  removedFrom?: number;
  /** The new words, by piece. */
  pieces: Map<number, string>;
}

/** The changes to a session's documents, by kind and then owner. */
type SessionChanges = [Map<number, OwnerChanges>, Map<number, OwnerChanges>];

const hashOf = (words: string): number => createHash('sha1').update(words).digest().readUIntBE(0, 6);

/** Collects one transaction's changes to the search indexes. Sessions and traces are given by their rows' ids. */
export class IndexWriter {
  readonly #documents = new Map<number, SessionChanges>();
  readonly #removedSessions = new Set<number>();
  readonly #terms = new Map<number, SessionTerms>();
  readonly #removedSimilarity = new Set<number>();
  readonly #starts: number[] = [];

  /** Replaces one piece of a turn's indexable text. A long turn has several, so that an arrival rewrites only one. */
  putText(session: number, turn: number, piece: number, words: string): void {
    this.#changesOf(session, TEXT, turn).pieces.set(piece, words);
  }

  removeText(session: number, turn: number, fromPiece = 0): void {
    this.#remove(session, TEXT, turn, fromPiece);
  }

  /** Adds to the words that the trace already has in this session. */
  addAttributes(session: number, trace: number, words: string): void {
    if (!words) return;
    const { pieces } = this.#changesOf(session, ATTRIBUTES, trace);
    pieces.set(0, pieces.has(0) ? `${pieces.get(0)} ${words}` : words);
  }

  removeAttributes(session: number, trace: number): void {
    this.#remove(session, ATTRIBUTES, trace, 0);
    // Releases up to 0.4.0 indexed text by trace. Until it is derived again, its owner is the trace, negated.
    this.#remove(session, TEXT, -trace, 0);
  }

  /** Not for replays: an experiment's many copies of a session would crowd out its real matches. */
  putTerms(session: number, sessionId: string, terms: Terms): void {
    this.#terms.set(session, { session, terms, sampleRank: sampleRankOf(sessionId) });
  }

  removeSimilarity(session: number): void {
    this.#terms.delete(session);
    this.#removedSimilarity.add(session);
  }

  removeSession(session: number): void {
    this.#documents.delete(session);
    this.#removedSessions.add(session);
    this.removeSimilarity(session);
  }

  /** Outdates the sums of the sessions that start near this time. Give a changed session's old start, and its new one. */
  touch(startMs: number): void {
    this.#starts.push(startMs);
  }

  /** Writes the documents so far, so that a long transaction need not hold them all. */
  async flushTexts(sql: Sql): Promise<void> {
    const changes = this.#documentChanges();
    this.#documents.clear();
    this.#removedSessions.clear();
    await engineOf(sql).changeDocuments(sql, changes);
  }

  /** Call it once, last in the transaction: it locks rows that all senders share. */
  async flush(sql: Sql): Promise<void> {
    await this.flushTexts(sql);
    await this.#flushSimilarity(sql);
    await touchHours(sql, this.#starts);
  }

  #changesOf(session: number, kind: DocumentKind, owner: number): OwnerChanges {
    let kinds = this.#documents.get(session);
    if (!kinds) this.#documents.set(session, (kinds = [new Map(), new Map()]));
    let changes = kinds[kind].get(owner);
    if (!changes) kinds[kind].set(owner, (changes = { pieces: new Map() }));
    return changes;
  }

  #remove(session: number, kind: DocumentKind, owner: number, fromPiece: number): void {
    const changes = this.#changesOf(session, kind, owner);
    changes.removedFrom = Math.min(fromPiece, changes.removedFrom ?? fromPiece);
    for (const piece of changes.pieces.keys()) if (piece >= fromPiece) changes.pieces.delete(piece);
  }

  #documentChanges(): DocumentChanges {
    const all: DocumentChanges = { removedSessions: [...this.#removedSessions], removals: [], pieces: [] };
    for (const [session, kinds] of this.#documents) {
      for (const kind of [TEXT, ATTRIBUTES] as const) {
        for (const [owner, { removedFrom, pieces }] of kinds[kind]) {
          const remove = (firstPiece: number, lastPiece: number, keep: number) =>
            all.removals.push({ session, kind, owner, firstPiece, lastPiece, keep });
          if (removedFrom !== undefined) remove(removedFrom, LAST_PIECE, NO_HASH);
          for (const [piece, words] of pieces) {
            const hash = kind === TEXT ? hashOf(words) : null;
            if (hash !== null) remove(piece, piece, hash);
            if (words)
              all.pieces.push({ session, kind, owner, piece, hash, documents: splitDocument(words) });
          }
        }
      }
    }
    return all;
  }

  async #flushSimilarity(sql: Sql): Promise<void> {
    const removed = [...this.#removedSimilarity];
    if (removed.length + this.#terms.size === 0) return;
    if (removed.length > 0) await sql.run('DELETE FROM session_vectors WHERE session IN ?', removed);
    const stored = await sql.all<{ session: number; terms: Uint8Array; rank: number }>(
      'SELECT session, terms, sample_rank AS rank FROM session_terms WHERE session IN ?',
      [...removed, ...this.#terms.keys()],
    );
    const outdated: number[] = [];
    for (const { session, terms, rank } of stored) {
      const next = this.#terms.get(session);
      if (next?.sampleRank === rank && encodeTerms(next.terms).equals(terms)) this.#terms.delete(session);
      else outdated.push(session);
    }
    await engineOf(sql).changeTerms(sql, outdated, [...this.#terms.values()]);
  }
}
