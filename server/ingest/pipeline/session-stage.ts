import { LRUCache } from 'lru-cache';
import type { Session } from '../../../src/lib/protocol/conversation.js';
import { indexablePassages, passagesOf } from '../../../src/lib/domain/search-text.js';
import { log } from '../../util/log.js';
import { assembleSession, type Fragment, type Pricer } from '../../telemetry/index.js';
import type { Connection } from '../../store/sqlite/telemetry/connection.js';
import { encodeFragment, FragmentReader } from '../../store/sqlite/telemetry/fragment-rows.js';
import { IndexWriter } from '../../store/sql/telemetry/search/index-writer.js';
import { termsOfSession } from '../../telemetry/search/terms.js';
import { deleteSessionRow, findSession, saveSessionRow } from '../../store/sqlite/telemetry/session-rows.js';
import { transferMembership, type SessionMove } from '../../store/sql/telemetry/session-sets.js';
import { TextReader } from '../../store/sqlite/telemetry/shared-texts.js';
import { transferTrimmed } from '../../store/sql/telemetry/trimmed-sessions.js';
import type { IngestTransaction, SessionStage } from './stages.js';
import type { TraceContribution } from './trace-stage.js';

const CACHED_FRAGMENT_BYTES = 24 * 1024 * 1024;

interface CachedFragment {
  fragment: Fragment;
  size: number;
  /** Whether the text index may have a document for it. */
  indexed: boolean;
}

/** The fragments of recently written sessions, by session and then trace. It saves reloading a growing session. */
type FragmentCache = LRUCache<number, Map<number, CachedFragment>>;

interface OpenSession {
  id: number;
  sessionId: string;
  fragments: Map<number, CachedFragment>;
  /** The traces whose fragments are new or replaced. */
  changed: Set<string>;
  lostFragment: boolean;
  /** The session that took over its traces. */
  successor?: string;
}

/** Updates sessions from their fragments during one transaction. */
class SessionWriter {
  readonly #open = new Map<string, OpenSession>();
  readonly #fragments: FragmentReader;
  readonly #search = new IndexWriter();
  #lastId: number | undefined;
  readonly #sql: Connection;
  readonly #tx: IngestTransaction;
  readonly #cache: FragmentCache;

  constructor(tx: IngestTransaction, cache: FragmentCache) {
    const sql = tx.legacy;
    this.#sql = sql;
    this.#tx = tx;
    this.#cache = cache;
    this.#fragments = new FragmentReader(sql, new TextReader(sql));
  }

  /** Loads a session, and marks it to be reassembled by `finish`. */
  open(sessionId: string): OpenSession {
    let session = this.#open.get(sessionId);
    if (!session) {
      const id = findSession(this.#sql, sessionId);
      const fragments =
        id === undefined ? new Map<number, CachedFragment>() : (this.#cache.get(id) ?? this.#load(id));
      session = { id: id ?? this.#newId(), sessionId, fragments, changed: new Set(), lostFragment: false };
      this.#open.set(sessionId, session);
    }
    return session;
  }

  /** Replaces a trace's contributions to sessions. Call it at most once per trace. */
  async replaceContributions(
    trace: number,
    contributions: TraceContribution[],
    isNewTrace: boolean,
  ): Promise<void> {
    if (!isNewTrace) this.#removeContributions(trace, contributions);
    for (const { sessionId, fragment, attributeWords } of contributions) {
      const session = this.open(sessionId);
      const { setups, body, size } = encodeFragment(fragment);
      const insert = 'INSERT INTO fragments (session, trace, setups, body) VALUES (?, ?, ?, ?)';
      this.#sql.run(insert, session.id, trace, (await this.#tx.texts.use([setups]))[0], body);
      session.fragments.set(trace, { fragment, size: size + setups.length, indexed: false });
      session.changed.add(fragment.traceId);
      this.#search.addAttributes(session.id, trace, attributeWords);
    }
  }

  async finish(pricer: Pricer): Promise<{ sessionIds: string[]; deleted: string[] }> {
    const deleted: SessionMove[] = [];
    for (const open of this.#open.values()) {
      if (open.fragments.size > 0) this.#save(open, pricer);
      else {
        deleteSessionRow(this.#sql, this.#search, open.id);
        this.#cache.delete(open.id);
        deleted.push(open);
      }
    }
    await this.#search.flush(this.#tx.sql);
    await transferMembership(this.#tx.sql, deleted);
    await transferTrimmed(this.#tx.sql, deleted);
    return { sessionIds: [...this.#open.keys()], deleted: deleted.map(({ sessionId }) => sessionId) };
  }

  #newId(): number {
    this.#lastId ??= this.#sql.value<number | null>('SELECT max(id) FROM sessions') ?? 0;
    return ++this.#lastId;
  }

  #load(id: number): Map<number, CachedFragment> {
    const fragments = new Map<number, CachedFragment>();
    for (const trace of this.#sql.column<number>('SELECT trace FROM fragments WHERE session = ?', id)) {
      const stored = this.#fragments.one(id, trace);
      if (stored) fragments.set(trace, { ...stored, indexed: true });
    }
    return fragments;
  }

  #removeContributions(trace: number, contributions: TraceContribution[]): void {
    const owners = this.#sql.all<{ session_id: string; setups: number }>(
      'SELECT s.session_id, f.setups FROM fragments f JOIN sessions s ON s.id = f.session WHERE f.trace = ?',
      trace,
    );
    for (const { session_id, setups } of owners) {
      const session = this.open(session_id);
      session.fragments.delete(trace);
      if (!contributions.some((contribution) => contribution.sessionId === session_id)) {
        session.lostFragment = true;
        session.successor ??= contributions.find(
          (contribution) => !owners.some((old) => old.session_id === contribution.sessionId),
        )?.sessionId;
      }
      this.#tx.texts.release([setups]);
      this.#search.removeAttributes(session.id, trace);
    }
    this.#sql.run('DELETE FROM fragments WHERE trace = ?', trace);
  }

  #save(open: OpenSession, pricer: Pricer): void {
    const cached = [...open.fragments.values()];
    const session = assembleSession(
      open.sessionId,
      cached.map(({ fragment }) => fragment),
      pricer,
    );
    const turnsBefore = this.#sql.value<number>('SELECT turn_count FROM sessions WHERE id = ?', open.id) ?? 0;
    saveSessionRow(this.#sql, this.#search, open.id, session);
    try {
      session.turns.forEach((turn, at) =>
        this.#search.putText(open.id, at, 0, indexablePassages(passagesOf(turn))),
      );
      for (let at = session.turns.length; at < turnsBefore; at++) this.#search.removeText(open.id, at);
      if (!this.#sql.value('SELECT replay FROM sessions WHERE id = ?', open.id))
        this.#search.putTerms(open.id, open.sessionId, termsOfSession(session));
    } catch (err) {
      log.warn({ err, sessionId: open.sessionId }, 'a session could not be indexed for search');
    }
    // The cache keeps an entry's old size when it is given the same object again, so remove the entry first.
    this.#cache.delete(open.id);
    this.#cache.set(open.id, open.fragments, { size: cached.reduce((sum, { size }) => sum + size, 0) });
  }
}

export function createSessionStage(): SessionStage {
  const cache: FragmentCache = new LRUCache({ maxSize: CACHED_FRAGMENT_BYTES });
  return {
    async run(tx, contributions, reassemble) {
      const writer = new SessionWriter(tx, cache);
      for (const sessionId of reassemble) writer.open(sessionId);
      for (const { trace, sessions, isNew } of contributions)
        await writer.replaceContributions(trace, sessions, isNew);
      return writer.finish(tx.pricer);
    },
    forget: () => cache.clear(),
  };
}
