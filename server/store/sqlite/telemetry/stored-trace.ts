import { stringifyJson } from '../../../../src/lib/domain/json.js';
import type { LogRecord, Span } from '../../../../src/lib/protocol/records.js';
import type { ParsedTrace } from '../../../telemetry/index.js';
import { attributeWords } from './attribute-words.js';
import { toExactText, toMs, type Connection } from './connection.js';
import { release } from './packing.js';
import {
  logRows,
  packSpan,
  spanRows,
  type LogRow,
  type RecordReader,
  type RecordRow,
  type SpanRow,
} from './record-rows.js';
import { readOwnedTrace } from './replay-traces.js';
import type { TraceContribution } from './session-writer.js';
import type { TextWriter } from './shared-texts.js';
import { isUntimed, summarizeTrace } from './trace-summary.js';

export interface TraceKeys {
  id: number;
  trace_id: string;
  thread: string | null;
  inferred_session_id: string | null;
  first_arrival: number;
  last_arrival: number;
}

/** Session ids are keys in SQLite and in URLs, neither of which can hold a lone surrogate. */
const asKey = (sessionId: string | null | undefined): string | null => sessionId?.toWellFormed() ?? null;

/** All the records of one trace, held while a transaction changes it. */
export class StoredTrace {
  /** Spans by id. A span without a row is not written yet. */
  readonly #spans = new Map<string, { span: Span; arrival: number | null; row?: SpanRow }>();
  readonly #logs = new Map<number, { log: LogRecord; row: LogRow }>();
  #reading: ParsedTrace = { spans: [], logs: [], fragments: [] };
  readonly #sql: Connection;
  readonly #texts: TextWriter;

  constructor(
    sql: Connection,
    texts: TextWriter,
    readonly keys: TraceKeys,
    readonly isNew: boolean,
  ) {
    this.#sql = sql;
    this.#texts = texts;
  }

  get spanCount(): number {
    return this.#spans.size;
  }

  load(records: RecordReader): this {
    for (const row of spanRows(this.#sql, this.keys.id)) {
      this.#spans.set(row.span_id, {
        span: records.span(this.keys.trace_id, row),
        arrival: row.arrival,
        row,
      });
    }
    for (const row of logRows(this.#sql, this.keys.id)) this.addLog(records.log(row), row);
    return this;
  }

  /** The first span to arrive under an id is the one that is kept. */
  addSpan(span: Span, arrival: number): boolean {
    if (this.#spans.has(span.span_id)) return false;
    this.#spans.set(span.span_id, { span, arrival });
    return true;
  }

  addLog(log: LogRecord, row: LogRow): void {
    this.#logs.set(row.id, { log, row });
  }

  dropLog(id: number): void {
    this.#logs.delete(id);
  }

  /** Derives the trace from its records, and writes what is new or different. */
  save(sessionKeys: string[]): void {
    const { id, trace_id } = this.keys;
    const { spans, logs } = this.#records();
    if (spans.length + logs.length === 0) {
      this.#sql.run('DELETE FROM traces WHERE id = ?', id);
      return;
    }
    this.#reading = readOwnedTrace(this.#sql, trace_id, { spans, logs }, sessionKeys);
    this.#saveSpans();
    this.#saveLogs();
    const link = this.#reading.fragments.find((fragment) => fragment.link)?.link;
    this.keys.thread = link?.thread ?? null;
    if (!link) this.keys.inferred_session_id = null;
    const summary = summarizeTrace(spans, logs);
    this.#sql.run(
      'INSERT OR REPLACE INTO traces VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)',
      id,
      trace_id,
      summary.name,
      summary.service_name,
      summary.start_time_unix_nano,
      summary.end_time_unix_nano,
      toMs(summary.start_time_unix_nano),
      summary.span_count,
      summary.error_count,
      this.keys.thread,
      link ? stringifyJson(link) : null,
      this.keys.inferred_session_id,
      spans.filter(isUntimed).length,
      ...this.#arrivals(),
    );
  }

  /** Returns what the trace contributes to each session. Call it after `save`, and after sessions are inferred. */
  contributions(): TraceContribution[] {
    const { spans, logs } = this.#records();
    const owners = [...this.#reading.spans, ...this.#reading.logs];
    const records = new Map<string | null, (Span | LogRecord)[]>();
    [...spans, ...logs].forEach((record, at) => {
      const owner = owners[at]?.sessionId ?? null;
      if (!records.get(owner)?.push(record)) records.set(owner, [record]);
    });
    const contributions = new Map<string, TraceContribution>();
    for (const fragment of this.#reading.fragments) {
      const sessionId = asKey(fragment.sessionId) ?? this.keys.inferred_session_id;
      if (sessionId === null) continue;
      const words = attributeWords(records.get(fragment.sessionId) ?? []);
      contributions.set(sessionId, { sessionId, fragment, attributeWords: words });
    }
    return [...contributions.values()];
  }

  #arrivals(): [first: number, last: number] {
    let [first, last] = [Infinity, 0];
    for (const { arrival } of [...this.#spans.values(), ...this.#logsInOrder().map(({ row }) => row)]) {
      first = Math.min(first, arrival ?? this.keys.first_arrival);
      last = Math.max(last, arrival ?? this.keys.last_arrival);
    }
    return [first, last];
  }

  #records(): { spans: Span[]; logs: LogRecord[] } {
    return {
      spans: Array.from(this.#spans.values(), ({ span }) => span),
      logs: this.#logsInOrder().map(({ log }) => log),
    };
  }

  #logsInOrder(): { log: LogRecord; row: LogRow }[] {
    return [...this.#logs.values()].sort((a, b) => a.row.id - b.row.id);
  }

  #saveSpans(): void {
    const trace = this.keys.id;
    [...this.#spans.values()].forEach(({ span, arrival, row }, at) => {
      const role = this.#reading.spans[at]?.role ?? 'other';
      const sessionId = asKey(this.#reading.spans[at]?.sessionId);
      if (!row) {
        const { origin, packed } = packSpan(span, this.#texts);
        this.#sql.run(
          'INSERT INTO spans VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)',
          trace,
          span.span_id,
          span.parent_span_id,
          toExactText(span.name),
          span.start_time_unix_nano,
          span.end_time_unix_nano,
          span.status_code,
          role,
          sessionId,
          origin,
          packed,
          arrival,
        );
      } else if (row.role !== role || row.session_id !== sessionId) {
        const update = 'UPDATE spans SET role = ?, session_id = ? WHERE trace = ? AND span_id = ?';
        this.#sql.run(update, role, sessionId, trace, span.span_id);
      }
    });
  }

  #saveLogs(): void {
    this.#logsInOrder().forEach(({ row }, at) => {
      const sessionId = asKey(this.#reading.logs[at]?.sessionId);
      if (row.session_id !== sessionId)
        this.#sql.run('UPDATE logs SET session_id = ? WHERE id = ?', sessionId, row.id);
    });
  }
}

/** Releases the shared texts of rows that were just deleted, and returns the number of rows. */
export function releaseRows(rows: Omit<RecordRow, 'session_id'>[], texts: TextWriter): number {
  for (const { origin, packed } of rows) {
    texts.release(origin);
    release(packed, texts);
  }
  return rows.length;
}
