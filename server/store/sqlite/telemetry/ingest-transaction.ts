import { parseJson, stringifyJson } from '../../../../src/lib/domain/json.js';
import type { Batch, LogRecord, Span } from '../../../../src/lib/protocol/records.js';
import { inferSessions, traceOfLog, type HistoryLink, type Pricer } from '../../../telemetry/index.js';
import type { TelemetryChange } from '../../telemetry-store.js';
import { toMs, type Connection } from './connection.js';
import { packLog, RecordReader, type LogRow, type RecordRow } from './record-rows.js';
import { SessionWriter, type FragmentCache } from './session-writer.js';
import { takeBack } from './set-aside.js';
import { readState, writeState } from './state.js';
import { releaseRows, StoredTrace, type TraceKeys } from './stored-trace.js';
import { digest, TextWriter } from './shared-texts.js';

export interface Derivation {
  sessionKeys: string[];
  pricer: Pricer;
  cache: FragmentCache;
}

const TRACE_KEYS =
  'SELECT id, trace_id, thread, inferred_session_id, first_arrival, last_arrival FROM traces';

/**
 * Collects one transaction's changes to records. `finish` then derives each affected trace and session once. Remove
 * records before adding any.
 */
export class IngestTransaction {
  readonly #texts: TextWriter;
  readonly #records: RecordReader;
  readonly #sessions: SessionWriter;
  readonly #traces = new Map<string, StoredTrace>();
  readonly #counts = { spans: 0, logs: 0 };
  #lastTrace: number;
  #lastArrival: number;
  readonly #derivation: Derivation;

  constructor(
    readonly sql: Connection,
    derivation: Derivation,
  ) {
    this.#derivation = derivation;
    this.#texts = new TextWriter(sql);
    this.#records = new RecordReader(this.#texts);
    this.#sessions = new SessionWriter(sql, this.#texts, derivation.cache);
    this.#lastTrace = sql.value<number | null>('SELECT max(id) FROM traces') ?? 0;
    this.#lastArrival = readState(sql, 'arrivals') ?? 0;
  }

  /** How many records the transaction has added so far, less those it has removed. */
  get counts(): Readonly<{ spans: number; logs: number }> {
    return this.#counts;
  }

  /** Roughly how much stored data the transaction holds in memory. A repeated history counts each time. */
  get loadedBytes(): number {
    return this.#texts.lengthRead + this.#records.lengthRead + this.#sessions.loadedBytes;
  }

  /** Adds the records that are not stored yet. Returns the trace ids of all the records. */
  add({ spans, logs }: Batch): Set<string> {
    const traceIds = new Set<string>();
    for (const span of spans) {
      traceIds.add(span.trace_id);
      if (this.#isStored(span) || !this.#trace(span.trace_id).addSpan(span, this.#lastArrival + 1)) continue;
      this.#counts.spans += 1;
      this.#lastArrival += 1;
    }
    const seen = new Map<string, number>();
    for (const log of logs) {
      // A log has no id. Equal records in one request are real repeats; in another request they are a retry.
      const content = digest(stringifyJson(log));
      const repeat = seen.get(content) ?? 0;
      seen.set(content, repeat + 1);
      const traceId = traceOfLog(log, this.#derivation);
      if (traceId !== null) traceIds.add(traceId);
      this.#addLog(log, traceId, content + (repeat || ''));
    }
    return traceIds;
  }

  /** Marks a trace to be re-derived, and returns its number of spans. */
  rederiveTrace(traceId: string): number {
    return this.#trace(traceId).spanCount;
  }

  reassemble(sessionId: string): void {
    this.#sessions.open(sessionId);
  }

  /**
   * Moves a log to the trace that it now belongs to. For a log without a trace id, that depends on the session keys.
   */
  reassignLog(row: LogRow & { trace_id: string | null }): void {
    const log = this.#records.log(row);
    const traceId = traceOfLog(log, this.#derivation);
    if (traceId === row.trace_id) return;
    const before = row.trace_id === null ? null : this.#trace(row.trace_id);
    before?.dropLog(row.id);
    const trace = traceId === null ? null : this.#trace(traceId);
    const arrival = row.arrival ?? before?.keys.first_arrival ?? 0;
    const update = 'UPDATE logs SET trace = ?, session_id = NULL, arrival = ? WHERE id = ?';
    this.sql.run(update, trace?.keys.id ?? null, arrival, row.id);
    trace?.addLog(log, { ...row, session_id: null, arrival });
  }

  /** Removes the records of sessions, and with them every trace that holds no other session. */
  removeSessions(sessionIds: string[]): void {
    const ids = JSON.stringify(sessionIds);
    const traces = this.sql.all<TraceKeys & { shared: number }>(
      `WITH doomed AS (SELECT id FROM sessions WHERE session_id IN (SELECT value FROM json_each(?)))
       SELECT t.*, EXISTS (SELECT 1 FROM fragments WHERE trace = t.id AND session NOT IN doomed) AS shared
       FROM traces t WHERE t.id IN (SELECT trace FROM fragments WHERE session IN doomed)`,
      ids,
    );
    for (const { id, trace_id, inferred_session_id, shared } of traces) {
      const ofSessions = 'trace = ? AND coalesce(session_id, ?) IN (SELECT value FROM json_each(?))';
      if (shared) {
        this.#removeRecords(ofSessions, id, inferred_session_id, ids);
        this.rederiveTrace(trace_id);
      } else this.removeTrace(id, trace_id);
    }
  }

  removeTrace(id: number, traceId: string): void {
    this.#removeRecords('trace = ?', id);
    this.rederiveTrace(traceId);
  }

  /** Removes the records that arrived up to `arrival`, and returns the session of each. The trace must not be loaded. */
  trimTrace(keys: TraceKeys, arrival: number): (string | null)[] {
    const { id, first_arrival, last_arrival } = keys;
    // Unnumbered records came before all others. Among themselves, only their times can order them.
    const unnumbered = this.sql.column<number>(
      `SELECT start_time_unix_nano / 1e6 AS ms FROM spans WHERE trace = @id AND arrival IS NULL
       UNION ALL SELECT time_ms FROM logs WHERE trace = @id AND arrival IS NULL ORDER BY ms LIMIT @limit`,
      { id, limit: arrival - first_arrival + 1 },
    );
    const untilMs = last_arrival <= arrival ? Infinity : (unnumbered.at(-1) ?? Infinity);
    const removed = (['spans', 'logs'] as const).flatMap((table) => {
      const ms = table === 'spans' ? 'start_time_unix_nano / 1e6' : 'time_ms';
      const condition = `trace = ? AND coalesce(arrival <= ?, ${ms} <= ?)`;
      return this.#removeFrom(table, condition, id, arrival, untilMs);
    });
    this.sql.run('UPDATE traces SET first_arrival = ? WHERE id = ?', arrival + 1, id);
    this.rederiveTrace(keys.trace_id);
    return removed.map(({ session_id }) => session_id ?? keys.inferred_session_id);
  }

  /** The trace must be re-derived afterwards, and not have been loaded before. */
  removeSpans(trace: number, spanIds: string[]): void {
    const query = `DELETE FROM spans WHERE trace = ? AND span_id IN (SELECT value FROM json_each(?)) RETURNING origin, packed`;
    this.#counts.spans -= releaseRows(
      this.sql.all<RecordRow>(query, trace, JSON.stringify(spanIds)),
      this.#texts,
    );
  }

  removeLog(id: number): void {
    const rows = this.sql.all<RecordRow>('DELETE FROM logs WHERE id = ? RETURNING origin, packed', id);
    this.#counts.logs -= releaseRows(rows, this.#texts);
    takeBack(this.sql, 'log', [String(id)]);
  }

  finish(): TelemetryChange {
    const threads = new Set<string | null>();
    for (const trace of this.#traces.values()) {
      threads.add(trace.keys.thread);
      trace.save(this.#derivation.sessionKeys);
      threads.add(trace.keys.thread);
    }
    for (const thread of threads) if (thread !== null) this.#infer(thread);
    for (const trace of this.#traces.values()) {
      this.#sessions.replaceContributions(trace.keys.id, trace.contributions(), trace.isNew);
    }
    const sessions = this.#sessions.finish(this.#derivation.pricer);
    this.#texts.flush();
    this.#saveCounts();
    writeState(this.sql, 'arrivals', this.#lastArrival);
    const traceIds = [...this.#traces.keys()];
    takeBack(this.sql, 'trace', traceIds);
    takeBack(this.sql, 'session', sessions.sessionIds);
    return { ...sessions, traceIds };
  }

  /** Finds a span that is already stored, so that a retried request need not load and derive its traces. */
  #isStored({ trace_id, span_id }: Span): boolean {
    if (this.#traces.has(trace_id)) return false;
    const query =
      'SELECT 1 FROM traces t JOIN spans s ON s.trace = t.id WHERE t.trace_id = ? AND s.span_id = ?';
    return this.sql.value(query, trace_id, span_id) !== undefined;
  }

  #trace(traceId: string): StoredTrace {
    let trace = this.#traces.get(traceId);
    if (trace) return trace;
    const keys = this.sql.get<TraceKeys>(`${TRACE_KEYS} WHERE trace_id = ?`, traceId);
    if (keys) trace = new StoredTrace(this.sql, this.#texts, keys, false).load(this.#records);
    else {
      const fresh = { id: ++this.#lastTrace, trace_id: traceId, thread: null, inferred_session_id: null };
      trace = new StoredTrace(this.sql, this.#texts, { ...fresh, first_arrival: 0, last_arrival: 0 }, true);
    }
    this.#traces.set(traceId, trace);
    return trace;
  }

  #addLog(log: LogRecord, traceId: string | null, fingerprint: string): void {
    const timeMs = toMs(log.time_unix_nano);
    if (this.sql.value('SELECT 1 FROM logs WHERE time_ms = ? AND fingerprint = ?', timeMs, fingerprint))
      return;
    const trace = traceId === null ? null : this.#trace(traceId);
    const { origin, packed } = packLog(log, this.#texts);
    const arrival = ++this.#lastArrival;
    const { lastInsertRowid } = this.sql.run(
      'INSERT INTO logs (trace, time_ms, fingerprint, origin, packed, arrival) VALUES (?, ?, ?, ?, ?, ?)',
      trace?.keys.id ?? null,
      timeMs,
      fingerprint,
      origin,
      packed,
      arrival,
    );
    trace?.addLog(log, { id: Number(lastInsertRowid), session_id: null, origin, packed, arrival });
    this.#counts.logs += 1;
  }

  #removeRecords(condition: string, ...values: unknown[]): void {
    for (const table of ['spans', 'logs'] as const) this.#removeFrom(table, condition, ...values);
  }

  #removeFrom(table: 'spans' | 'logs', condition: string, ...values: unknown[]): RecordRow[] {
    const query = `DELETE FROM ${table} WHERE ${condition} RETURNING session_id, origin, packed`;
    const rows = this.sql.all<RecordRow>(query, ...values);
    this.#counts[table] -= releaseRows(rows, this.#texts);
    return rows;
  }

  /**
   * Groups a conversation thread's traces into sessions again. A late trace can move earlier ones to another session.
   */
  #infer(thread: string): void {
    const rows = this.sql.all<TraceKeys & { link: string }>(
      'SELECT id, trace_id, link, inferred_session_id FROM traces WHERE thread = ?',
      thread,
    );
    const inferred = inferSessions(rows.map(({ link }) => parseJson(link) as unknown as HistoryLink));
    for (const { id, trace_id, inferred_session_id } of rows) {
      const sessionId = inferred.get(trace_id) ?? null;
      if (sessionId === inferred_session_id) continue;
      if (!this.#traces.has(trace_id)) this.#trace(trace_id).save(this.#derivation.sessionKeys);
      this.#trace(trace_id).keys.inferred_session_id = sessionId;
      this.sql.run('UPDATE traces SET inferred_session_id = ? WHERE id = ?', sessionId, id);
    }
  }

  #saveCounts(): void {
    const { spans, logs } = this.#counts;
    if (spans === 0 && logs === 0) return;
    const before = readState(this.sql, 'counts') ?? { spans: 0, logs: 0 };
    writeState(this.sql, 'counts', { spans: before.spans + spans, logs: before.logs + logs });
  }
}
