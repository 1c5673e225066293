import type { LogRecord, Span } from '../../../../src/lib/protocol/records.js';
import { batchesOf } from '../../../util/batches.js';
import type { Sql } from '../sql.js';
import { readLogs, readSpans, withName, type LogRow, type SpanColumns, type SpanRow } from './records.js';

// A trace can have any number of records, so they are read a few rows at a time.

const HEADS_AT_A_TIME = 2000;
const ROWS_AT_A_TIME = 100;

export interface TraceKey {
  id: number;
  trace_id: string;
  inferred_session_id: string | null;
}

/** A span's row without its attributes. */
export type SpanHeadRow = SpanColumns & Pick<SpanRow, 'role' | 'session_id' | 'origin'>;

export const sessionOf = (trace: TraceKey, row: Pick<SpanRow, 'session_id'>): string | null =>
  row.session_id ?? trace.inferred_session_id;

/** In the order of their ids. */
export async function allSpanHeads(sql: Sql, trace: TraceKey): Promise<SpanHeadRow[]> {
  const query = `SELECT span_id, parent_span_id, name, start_time_unix_nano, end_time_unix_nano, status_code, role,
    session_id, origin FROM spans WHERE trace = ? AND span_id > ? ORDER BY span_id LIMIT ${HEADS_AT_A_TIME}`;
  const heads: SpanHeadRow[] = [];
  for (let after: string | undefined = ''; after !== undefined;) {
    const rows: SpanHeadRow[] = await sql.all(query, trace.id, after);
    for (const row of rows) heads.push(withName(sql, row));
    after = rows[HEADS_AT_A_TIME - 1]?.span_id;
  }
  return heads;
}

/** The whole spans with these ids, in the same order. */
export async function* spansOf(
  sql: Sql,
  trace: TraceKey,
  wanted: { span_id: string }[],
): AsyncGenerator<[Span, SpanRow]> {
  for (const batch of batchesOf(wanted, ROWS_AT_A_TIME)) {
    const ids = batch.map(({ span_id }) => span_id);
    const rows = await sql.all<SpanRow>(
      'SELECT * FROM spans WHERE trace = ? AND span_id IN ?',
      trace.id,
      ids,
    );
    const byId = new Map(rows.map((row) => [row.span_id, withName(sql, row)]));
    yield* readSpans(
      sql,
      ids.flatMap((id) => byId.get(id) ?? []),
      () => trace.trace_id,
    );
  }
}

/** The logs of the wanted sessions, in the order of their arrival. */
export async function* logsOf(
  sql: Sql,
  trace: TraceKey,
  isWanted: (sessionId: string | null) => boolean,
): AsyncGenerator<LogRecord> {
  const query = `SELECT * FROM logs WHERE trace = ? AND id > ? ORDER BY id LIMIT ${ROWS_AT_A_TIME}`;
  for (let after: number | undefined = 0; after !== undefined;) {
    const rows: LogRow[] = await sql.all(query, trace.id, after);
    for await (const [log] of readLogs(
      sql,
      rows.filter((row) => isWanted(sessionOf(trace, row))),
    ))
      yield log;
    after = rows[ROWS_AT_A_TIME - 1]?.id;
  }
}
