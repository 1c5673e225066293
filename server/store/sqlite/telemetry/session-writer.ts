import type { LRUCache } from 'lru-cache';
import type { Session } from '../../../../src/lib/protocol/conversation.js';
import { indexablePassages, passagesOf } from '../../../../src/lib/domain/search-text.js';
import { log } from '../../../util/log.js';
import { assembleSession, type Fragment, type Pricer } from '../../../telemetry/index.js';
import type { Connection } from './connection.js';
import { encodeFragment, FragmentReader } from './fragment-rows.js';
import { SimilarityWriter } from './similarity-rows.js';
import { IndexWriter } from './search-index.js';
import { deleteSessionRow, findSession, saveSessionRow } from './session-rows.js';
import { transferMembership } from './session-sets.js';
import type { TextWriter } from './shared-texts.js';
import { transferTrimmed } from './trimmed-sessions.js';

interface CachedFragment {
  fragment: Fragment;
  size: number;
  /** Whether the text index may have a document for it. */
  indexed: boolean;
}

/** The fragments of recently written sessions, by session and then trace. It saves reloading a growing session. */
export type FragmentCache = LRUCache<number, Map<number, CachedFragment>>;

/** What one trace contributes to one session. */
export interface TraceContribution {
  sessionId: string;
  fragment: Fragment;
  attributeWords: string;
}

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
export class SessionWriter {
  readonly #open = new Map<string, OpenSession>();
  readonly #fragments: FragmentReader;
  readonly #textIndex: IndexWriter;
  readonly #attributeIndex: IndexWriter;
  readonly #similarity: SimilarityWriter;
  /** The size of the fragments that the open sessions had. */
  loadedBytes = 0;
  #lastId: number | undefined;
  readonly #sql: Connection;
  readonly #texts: TextWriter;
  readonly #cache: FragmentCache;

  constructor(sql: Connection, texts: TextWriter, cache: FragmentCache) {
    this.#sql = sql;
    this.#texts = texts;
    this.#cache = cache;
    this.#fragments = new FragmentReader(sql, texts);
    this.#textIndex = new IndexWriter(sql, 'text_index');
    this.#attributeIndex = new IndexWriter(sql, 'attribute_index');
    this.#similarity = new SimilarityWriter(sql);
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
      for (const { size } of fragments.values()) this.loadedBytes += size;
    }
    return session;
  }

  /** Replaces a trace's contributions to sessions. Call it at most once per trace. */
  replaceContributions(trace: number, contributions: TraceContribution[], isNewTrace: boolean): void {
    if (!isNewTrace) this.#removeContributions(trace, contributions);
    for (const { sessionId, fragment, attributeWords } of contributions) {
      const session = this.open(sessionId);
      const { setups, body, size } = encodeFragment(fragment);
      const insert = 'INSERT INTO fragments (session, trace, setups, body) VALUES (?, ?, ?, ?)';
      this.#sql.run(insert, session.id, trace, this.#texts.use(setups), body);
      session.fragments.set(trace, { fragment, size: size + setups.length, indexed: false });
      session.changed.add(fragment.traceId);
      this.#attributeIndex.put(session.id, trace, attributeWords, false);
    }
  }

  finish(pricer: Pricer): { sessionIds: string[]; deleted: string[] } {
    const deleted: string[] = [];
    for (const open of this.#open.values()) {
      if (open.fragments.size > 0) this.#save(open, pricer);
      else {
        deleteSessionRow(this.#sql, open.id);
        transferMembership(this.#sql, open.sessionId, open.successor);
        transferTrimmed(this.#sql, open.sessionId, open.successor);
        this.#cache.delete(open.id);
        deleted.push(open.sessionId);
      }
    }
    this.#textIndex.flush();
    this.#attributeIndex.flush();
    this.#similarity.flush();
    return { sessionIds: [...this.#open.keys()], deleted };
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
      this.#texts.release(setups);
      this.#textIndex.put(session.id, trace, '', true);
      this.#attributeIndex.put(session.id, trace, '', true);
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
    saveSessionRow(this.#sql, open.id, session);
    try {
      this.#index(open, session);
      this.#similarity.put(open.id, session);
    } catch (err) {
      log.warn({ err, sessionId: open.sessionId }, 'a session could not be indexed for search');
    }
    // The cache keeps an entry's old size when it is given the same object again, so remove the entry first.
    this.#cache.delete(open.id);
    this.#cache.set(open.id, open.fragments, { size: cached.reduce((sum, { size }) => sum + size, 0) });
  }

  /**
   * Indexes each turn's text under its first trace. A trace can also complete the neighbouring turns, so those are
   * indexed again too.
   */
  #index(open: OpenSession, { turns }: Session): void {
    const touched = turns.map(
      (turn) => open.lostFragment || turn.traceIds.some((id) => open.changed.has(id)),
    );
    const stale = new Map<string, string[][]>();
    turns.forEach((turn, at) => {
      if (!touched[at - 1] && !touched[at] && !touched[at + 1]) return;
      for (const traceId of [turn.trace_id, ...turn.traceIds]) stale.set(traceId, []);
    });
    for (const turn of turns) stale.get(turn.trace_id)?.push(passagesOf(turn));
    for (const [trace, cached] of open.fragments) {
      const passages = stale.get(cached.fragment.traceId)?.flat();
      if (passages === undefined) continue;
      this.#textIndex.put(open.id, trace, indexablePassages(passages), cached.indexed);
      cached.indexed = true;
    }
  }
}
