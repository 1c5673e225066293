import type { Term } from '../../../../../src/lib/domain/search-text.js';
import type { Terms } from '../../../../telemetry/search/terms.js';
import type { SessionVector } from '../../../telemetry-store.js';
import type { Sql } from '../../sql.js';

/** A text document belongs to a turn, and a document of attributes to a trace. That is its `owner`. */
export const TEXT = 0;
export const ATTRIBUTES = 1;
export type DocumentKind = typeof TEXT | typeof ATTRIBUTES;

export interface DocumentOwner {
  session: number;
  kind: DocumentKind;
  owner: number;
}

/** Removes an owner's pieces in a range, except one that has the hash `keep`. */
export interface Removal extends DocumentOwner {
  firstPiece: number;
  lastPiece: number;
  keep: number;
}

/** A piece that has a hash is not added if it is stored already. */
export interface Piece extends DocumentOwner {
  piece: number;
  hash: number | null;
  documents: string[];
}

/** Changes to the documents, which are made in this order. */
export interface DocumentChanges {
  removedSessions: number[];
  removals: Removal[];
  pieces: Piece[];
}

export interface SessionTerms {
  session: number;
  terms: Terms;
  sampleRank: number;
}

/** Matches the documents that hold all of the terms. There is at least one. */
export interface Search {
  kind: DocumentKind;
  terms: Term[];
}

export interface Hit {
  session: number;
  owner: number;
  piece: number;
}

/** The cosine distance to a session's vector, or null if either has no length. */
export interface Distance {
  session: number;
  distance: number | null;
}

/** The part of searching that each database does in its own way. Give it a transaction or a snapshot. */
export interface SearchEngine {
  changeDocuments(sql: Sql, changes: DocumentChanges): Promise<void>;
  /** Every session with a match. */
  sessions(sql: Sql, search: Search): Promise<number[]>;
  /** The matching pieces in these sessions: every one, or each session's first. */
  among(sql: Sql, search: Search, sessions: number[], which: 'every' | 'first'): Promise<Hit[]>;
  /** The traces that have any of these attribute words. */
  tracesWith(sql: Sql, words: string[]): Promise<number[]>;

  /** Removes the terms of some sessions, and then adds those of others or the same. */
  changeTerms(sql: Sql, removed: number[], added: SessionTerms[]): Promise<void>;
  /** For each key, the last sessions that have it. */
  holders(sql: Sql, keys: number[], limit: number): Promise<number[][]>;

  saveVector(sql: Sql, session: number, vector: SessionVector): Promise<void>;
  /** From a session's vector to the last other ones of its model and size. Empty if it has none of this model. */
  distances(sql: Sql, session: number, model: string, limit: number): Promise<Distance[]>;

  /** Removes every document and term. */
  clear(sql: Sql): Promise<void>;
}
