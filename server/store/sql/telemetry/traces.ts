import type { SpanRole } from '../../../../src/lib/protocol/telemetry.js';
import { toMs } from '../../../telemetry/time.js';
import { rowOf, type Summary } from '../../../telemetry/trace/summary.js';
import { groupBy } from '../../../util/group-by.js';
import type { Sql, SqlValue } from '../sql.js';
import type { StoredTraceRow } from './record-writes.js';

/** The columns of `traces` that the trace stage reads. */
export interface DerivedTraceRow extends StoredTraceRow {
  read_with: number;
  segment_count: number;
  link: string | null;
  thread_place: string;
}

export interface TraceFields {
  id: number;
  traceId: string;
  summary: Summary;
  arrivals: { first: number; last: number };
  readWith: number;
  segmentCount: number;
}

/** Writes these columns of traces, whether they have a row or not. Each row starts with its id and its trace id. */
export function upsertTraces(sql: Sql, columns: readonly string[], rows: SqlValue[][]): Promise<void> {
  const changes = columns.map((column) => `${column} = excluded.${column}`).join(', ');
  return sql.insert(`traces (id, trace_id, ${columns.join(', ')})`, rows, `(id) DO UPDATE SET ${changes}`);
}

const COLUMNS = [
  ...['name', 'service_name', 'start_time_unix_nano', 'end_time_unix_nano', 'start_ms'],
  ...[
    'span_count',
    'error_count',
    'untimed_spans',
    'first_arrival',
    'last_arrival',
    'read_with',
    'segment_count',
  ],
];

export function saveTraces(sql: Sql, traces: TraceFields[]): Promise<void> {
  const rows = traces.map(({ id, traceId, summary, arrivals, readWith, segmentCount }) => {
    const { name, service_name, start_time_unix_nano: start, end_time_unix_nano: end } = rowOf(summary);
    const { spans, errors, untimedSpans } = summary;
    const counts = [spans, errors, untimedSpans, arrivals.first, arrivals.last, readWith, segmentCount];
    return [id, traceId, name, service_name, start, end, toMs(start), ...counts];
  });
  return upsertTraces(sql, COLUMNS, rows);
}

export async function deleteTraces(sql: Sql, ids: number[]): Promise<void> {
  if (ids.length > 0) await sql.run('DELETE FROM traces WHERE id IN ?', ids);
}

/** A stored record whose role or session has changed. `key` is a span's id or a log's row. */
export interface Reassignment {
  key: string | number;
  role: SpanRole;
  sessionId: string | null;
}

export async function reassignRecords(sql: Sql, trace: number, records: Reassignment[]): Promise<void> {
  for (const group of groupBy(records, ({ role, sessionId }) => JSON.stringify([role, sessionId])).values()) {
    const [{ role, sessionId }] = group as [Reassignment];
    const spanIds = group.map(({ key }) => key).filter((key) => typeof key === 'string');
    const logIds = group.map(({ key }) => key).filter((key) => typeof key === 'number');
    if (spanIds.length > 0) {
      const update = 'UPDATE spans SET role = ?, session_id = ? WHERE trace = ? AND span_id IN ?';
      await sql.run(update, role, sessionId, trace, spanIds);
    }
    if (logIds.length > 0) await sql.run('UPDATE logs SET session_id = ? WHERE id IN ?', sessionId, logIds);
  }
}
