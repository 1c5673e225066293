import type { Batch, LogRecord, Span } from '../../../../src/lib/protocol/records.js';
import { sizeOf } from '../../../telemetry/large-values.js';
import { hint } from '../hint.js';
import type { Sql } from '../sql.js';
import { readLogs, readSpans, withName, type LogRow, type SpanRow } from './records.js';
import { sessionOf, type TraceKey } from './trace-records.js';

// A page ends once it holds this much. Only logs that have one and the same time can take it far past the limit.
const PAGE_RECORDS = 512;
const PAGE_CHARACTERS = 8_000_000;
const TRACES_AT_A_TIME = 128;

/**
 * Traces come first, a group at a time, with the group's spans and then its logs. Then come the logs that have no
 * trace. A group is the traces with ids from `first` to `last`.
 */
export type RecordCursor =
  | { stage: 'traces'; first: number }
  | { stage: 'spans'; first: number; last: number; after: [trace: number, spanId: string] }
  | { stage: 'logs'; first: number; last: number; afterMs: number }
  | { stage: 'loose logs'; afterMs: number };

export interface RecordPage {
  batch: Batch;
  next: RecordCursor | null;
}

const NO_TIME = -1;

/** Fills one page. Each of its methods reads one stage, and returns where to go on. */
class PageReader {
  readonly batch: Batch = { spans: [], logs: [] };
  #characters = 0;
  readonly #sql: Sql;
  readonly #sessionIds: string[] | undefined;
  readonly #wanted: Set<string | null> | undefined;

  constructor(sql: Sql, sessionIds: string[] | undefined) {
    this.#sql = sql;
    this.#sessionIds = sessionIds;
    this.#wanted = sessionIds && new Set(sessionIds);
  }

  get isFull(): boolean {
    return (
      this.batch.spans.length + this.batch.logs.length >= PAGE_RECORDS || this.#characters >= PAGE_CHARACTERS
    );
  }

  async read(cursor: RecordCursor): Promise<RecordCursor | null> {
    if (cursor.stage === 'loose logs') {
      // The plus makes SQLite walk the index of times, and not sort all such logs for each page.
      const afterMs = await this.#readLogs(
        `${hint(this.#sql, '+')}trace IS NULL`,
        [],
        cursor.afterMs,
        () => true,
      );
      return afterMs === null ? null : { ...cursor, afterMs };
    }
    const { first } = cursor;
    const traces = await this.#traces(
      first,
      cursor.stage === 'traces' ? Number.MAX_SAFE_INTEGER : cursor.last,
    );
    const ids = [...traces.keys()];
    const last = cursor.stage === 'traces' ? ids.at(-1) : cursor.last;
    if (last === undefined) return this.#sessionIds ? null : { stage: 'loose logs', afterMs: NO_TIME };
    const isWanted = (row: SpanRow | LogRow) =>
      this.#wanted?.has(sessionOf(traces.get(row.trace!)!, row)) ?? true;

    if (cursor.stage !== 'logs') {
      const after = await this.#readSpans(
        traces,
        cursor.stage === 'spans' ? cursor.after : [first, ''],
        isWanted,
      );
      if (after) return { stage: 'spans', first, last, after };
    }
    const afterMs = await this.#readLogs(
      'trace IN ?',
      [ids],
      cursor.stage === 'logs' ? cursor.afterMs : NO_TIME,
      isWanted,
    );
    return afterMs === null ? { stage: 'traces', first: last + 1 } : { stage: 'logs', first, last, afterMs };
  }

  async #traces(first: number, last: number): Promise<Map<number, TraceKey>> {
    const ofSessions = `AND id IN (SELECT f.trace FROM sessions s JOIN fragments f ON f.session = s.id
      WHERE s.session_id IN ?)`;
    const rows = await this.#sql.all<TraceKey>(
      `SELECT id, trace_id, inferred_session_id FROM traces WHERE id BETWEEN ? AND ?
       ${this.#sessionIds ? ofSessions : ''} ORDER BY id LIMIT ${TRACES_AT_A_TIME}`,
      first,
      last,
      ...(this.#sessionIds ? [this.#sessionIds] : []),
    );
    return new Map(rows.map((row) => [row.id, row]));
  }

  /** Returns the last span that it read, or null if there are no more. */
  async #readSpans(
    traces: Map<number, TraceKey>,
    after: [number, string],
    isWanted: (row: SpanRow) => boolean,
  ): Promise<[number, string] | null> {
    const select = (where: string) =>
      `SELECT * FROM spans WHERE ${where} ORDER BY trace, span_id LIMIT ${PAGE_RECORDS}`;
    const rest = await this.#sql.all<SpanRow>(select('trace = ? AND span_id > ?'), ...after);
    const rows = rest.filter(({ trace }) => traces.has(trace));
    if (rows.length < PAGE_RECORDS) {
      const later = [...traces.keys()].filter((id) => id > after[0]);
      rows.push(...(await this.#sql.all<SpanRow>(select('trace IN ?'), later)));
    }
    const wanted = rows.filter(isWanted).map((row) => withName(this.#sql, row));
    for await (const [span, row] of readSpans(
      this.#sql,
      wanted,
      ({ trace }) => traces.get(trace)!.trace_id,
    )) {
      this.batch.spans.push(this.#counted(span));
      if (this.isFull) return [row.trace, row.span_id];
    }
    const end = rows.at(-1);
    return end && rows.length >= PAGE_RECORDS ? [end.trace, end.span_id] : null;
  }

  /**
   * Returns the time of the last log that it read, or null if there are no more. Equal records have the same time. If
   * they were split across pages, an import would drop the later ones as a retry.
   */
  async #readLogs(
    where: string,
    values: number[][],
    afterMs: number,
    isWanted: (row: LogRow) => boolean,
  ): Promise<number | null> {
    const from = `FROM logs WHERE ${where} AND time_ms > ?`;
    const lastMs = await this.#sql.value<number>(
      `SELECT time_ms ${from} ORDER BY time_ms LIMIT 1 OFFSET ${PAGE_RECORDS}`,
      ...values,
      afterMs,
    );
    const rows = await this.#sql.all<LogRow>(
      `SELECT * ${from} AND time_ms <= ? ORDER BY time_ms, id`,
      ...values,
      afterMs,
      lastMs ?? Number.MAX_VALUE,
    );
    for await (const [log, row] of readLogs(this.#sql, rows.filter(isWanted))) {
      if (this.isFull && row.time_ms > afterMs) return afterMs;
      this.batch.logs.push(this.#counted(log));
      afterMs = row.time_ms;
    }
    return lastMs ?? null;
  }

  #counted<Record extends Span | LogRecord>(record: Record): Record {
    this.#characters += sizeOf(record);
    return record;
  }
}

export async function readRecordPage(
  sql: Sql,
  cursor: RecordCursor | null,
  sessionIds: string[] | undefined,
): Promise<RecordPage> {
  const reader = new PageReader(sql, sessionIds);
  let next = await reader.read(cursor ?? { stage: 'traces', first: 0 });
  while (next && !reader.isFull) next = await reader.read(next);
  return { batch: reader.batch, next };
}
