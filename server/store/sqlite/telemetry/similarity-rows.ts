import type { Session } from '../../../../src/lib/protocol/conversation.js';
import type { SessionVector } from '../../telemetry-store.js';
import type { Connection } from './connection.js';
import { encodeTerms, isKey, termsOfSession, wordOf } from '../../../telemetry/search/terms.js';

/** Updates the terms that similarity search uses, during one transaction. */
export class SimilarityWriter {
  readonly #documents: { id: number; words: string; replaces: boolean }[] = [];
  readonly #sql: Connection;

  constructor(sql: Connection) {
    this.#sql = sql;
  }

  /** Replay sessions are not indexed: an experiment's many copies of a session would crowd out its real matches. */
  put(id: number, session: Session): void {
    if (this.#sql.value('SELECT replay FROM sessions WHERE id = ?', id)) return;
    const terms = termsOfSession(session);
    const bytes = encodeTerms(terms);
    const before = this.#sql.value<Buffer>('SELECT terms FROM session_terms WHERE session = ?', id);
    if (before?.equals(bytes)) return;
    this.#sql.run('INSERT OR REPLACE INTO session_terms VALUES (?, ?)', id, bytes);
    const words = Array.from(terms.filter(isKey), wordOf).join(' ');
    this.#documents.push({ id, words, replaces: before !== undefined });
  }

  /** FTS5 writes out a segment whenever rowids go backwards, so the changes are made in order. */
  flush(): void {
    const documents = this.#documents.splice(0).sort((a, b) => a.id - b.id);
    for (const { id, replaces } of documents) {
      if (replaces) this.#sql.run('DELETE FROM term_index WHERE rowid = ?', BigInt(id));
    }
    for (const { id, words } of documents) {
      this.#sql.run('INSERT INTO term_index (rowid, words) VALUES (?, ?)', BigInt(id), words);
    }
  }
}

export function removeSimilarity(sql: Connection, id: number): void {
  sql.run('DELETE FROM session_vectors WHERE session = ?', id);
  if (sql.run('DELETE FROM session_terms WHERE session = ?', id).changes > 0) {
    sql.run('DELETE FROM term_index WHERE rowid = ?', BigInt(id));
  }
}

export function saveVector(sql: Connection, sessionId: string, { model, values }: SessionVector): void {
  sql.run(
    'INSERT OR REPLACE INTO session_vectors SELECT id, ?, ? FROM sessions WHERE session_id = ? AND NOT replay',
    model,
    Buffer.from(Float32Array.from(values).buffer),
    sessionId,
  );
}
