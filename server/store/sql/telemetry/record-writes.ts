import { batchesOf } from '../../../util/batches.js';
import type { Sql, SqlValue } from '../sql.js';
import { toExactText } from './exact-text.js';
import { withName, type LogRow, type RecordRow, type SpanColumns, type SpanRow } from './records.js';

/** Deleted rows come back in parts of about this size. */
const DELETED_BYTES = 4 * 1024 * 1024;

/** The columns of `traces` that `RecordChanges` reads. `DerivedTraceRow` adds those of the trace stage. */
export interface StoredTraceRow {
  id: number;
  trace_id: string;
  thread: string | null;
  inferred_session_id: string | null;
  first_arrival: number;
  last_arrival: number;
}

export type SpanKey = [trace: number, spanId: string];
export type LogKey = [timeMs: number, fingerprint: string];
export type DeletedRow = Omit<RecordRow, 'arrival'> & { trace: number | null };

/** Runs a statement for each pair of keys. PostgreSQL gets them all at once, to save round trips. */
async function forPairs<Row>(
  sql: Sql,
  statement: (condition: string) => string,
  { columns, type }: { columns: string; type: string },
  pairs: [number, string][],
): Promise<Row[]> {
  if (pairs.length === 0) return [];
  if (sql.dialect === 'postgres') {
    const query = statement(`(${columns}) IN (SELECT * FROM unnest(?::${type}[], ?::text[]))`);
    return sql.all(
      query,
      pairs.map(([first]) => first),
      pairs.map(([, second]) => second),
    );
  }
  const query = statement(`(${columns}) = (?, ?)`);
  const rows: Row[] = [];
  for (const [first, second] of pairs) rows.push(...(await sql.all<Row>(query, first, second)));
  return rows;
}

const SPAN_KEY = { columns: 'trace, span_id', type: 'bigint' };
const LOG_KEY = { columns: 'time_ms, fingerprint', type: 'float8' };

export const findTraces = (sql: Sql, traceIds: string[]): Promise<StoredTraceRow[]> =>
  sql.all('SELECT * FROM traces WHERE trace_id IN ?', traceIds);

export const storedSpanKeys = (sql: Sql, keys: SpanKey[]): Promise<Pick<SpanRow, 'trace' | 'span_id'>[]> =>
  forPairs(sql, (where) => `SELECT trace, span_id FROM spans WHERE ${where}`, SPAN_KEY, keys);

export async function findSpans(sql: Sql, keys: SpanKey[]): Promise<SpanRow[]> {
  const rows = await forPairs<SpanRow>(sql, (where) => `SELECT * FROM spans WHERE ${where}`, SPAN_KEY, keys);
  return rows.map((row) => withName(sql, row));
}

export const findLogs = async (sql: Sql, ids: number[]): Promise<LogRow[]> =>
  ids.length === 0 ? [] : sql.all('SELECT * FROM logs WHERE id IN ? ORDER BY id', ids);

/** The fingerprints of those logs that are stored. A fingerprint covers the log's time. */
export async function storedFingerprints(sql: Sql, keys: LogKey[]): Promise<string[]> {
  const statement = (where: string) => `SELECT fingerprint FROM logs WHERE ${where}`;
  return (await forPairs<{ fingerprint: string }>(sql, statement, LOG_KEY, keys)).map(
    (row) => row.fingerprint,
  );
}

export type NewSpanRow = Omit<SpanRow, keyof SpanColumns> & { columns: SpanColumns };

export const insertSpans = (sql: Sql, rows: NewSpanRow[]): Promise<void> =>
  sql.insert(
    `spans (trace, span_id, parent_span_id, name, start_time_unix_nano, end_time_unix_nano, status_code,
      role, session_id, origin, packed, arrival)`,
    rows.map((row) => [
      row.trace,
      row.columns.span_id,
      row.columns.parent_span_id,
      toExactText(sql.dialect, row.columns.name),
      row.columns.start_time_unix_nano,
      row.columns.end_time_unix_nano,
      row.columns.status_code,
      row.role,
      row.session_id,
      row.origin,
      row.packed,
      row.arrival,
    ]),
  );

export const insertLogs = (sql: Sql, rows: (LogRow & { fingerprint: string })[]): Promise<void> =>
  sql.insert(
    'logs (id, trace, session_id, time_ms, fingerprint, origin, packed, arrival)',
    rows.map((row) => [
      row.id,
      row.trace,
      row.session_id,
      row.time_ms,
      row.fingerprint,
      row.origin,
      row.packed,
      row.arrival,
    ]),
  );

/** Gives logs to another trace, or to none. Those without a number take `arrival`. */
export async function moveLogs(
  sql: Sql,
  ids: number[],
  trace: number | null,
  arrival: number,
): Promise<void> {
  const update = 'UPDATE logs SET trace = ?, session_id = NULL, arrival = coalesce(arrival, ?) WHERE id IN ?';
  await sql.run(update, trace, arrival, ids);
}

/** Which records to delete. */
export type RecordSelection =
  | { traces: number[] }
  | { trace: number; spanIds: string[] }
  | { logs: number[] }
  /** Those of some sessions. `inferred` is the session of the trace's records that name none. */
  | { trace: number; sessionIds: string[]; inferred: string | null }
  /** Those that arrived up to `arrival`, and those without a number that began up to `untilMs`. */
  | { trace: number; arrival: number; untilMs: number };

const SPAN_MS = 'CAST(start_time_unix_nano AS DOUBLE PRECISION) / 1e6';

function conditionOf(table: 'spans' | 'logs', selection: RecordSelection): [string, ...SqlValue[]] | null {
  if ('traces' in selection) return ['trace IN ?', selection.traces];
  if ('logs' in selection) return table === 'logs' ? ['id IN ?', selection.logs] : null;
  const { trace } = selection;
  if ('spanIds' in selection)
    return table === 'spans' ? ['trace = ? AND span_id IN ?', trace, selection.spanIds] : null;
  if ('sessionIds' in selection)
    return ['trace = ? AND coalesce(session_id, ?) IN ?', trace, selection.inferred, selection.sessionIds];
  const ms = table === 'spans' ? SPAN_MS : 'time_ms';
  return [`trace = ? AND coalesce(arrival <= ?, ${ms} <= ?)`, trace, selection.arrival, selection.untilMs];
}

/** Deletes records, and yields their rows a few megabytes at a time. */
export async function* deleteRecords(
  sql: Sql,
  table: 'spans' | 'logs',
  selection: RecordSelection,
): AsyncGenerator<DeletedRow[]> {
  const [where, ...values] = conditionOf(table, selection) ?? [];
  if (!where) return;
  const keys = await sql.all<{ id: number; span_id: string; size: number }>(
    `SELECT ${table === 'spans' ? 'trace AS id, span_id' : 'id'}, octet_length(packed) AS size
     FROM ${table} WHERE ${where}`,
    ...values,
  );
  const statement = (where: string) =>
    `DELETE FROM ${table} WHERE ${where} RETURNING trace, session_id, origin, packed`;
  for (const part of batchesOf(keys, DELETED_BYTES, ({ size }) => size)) {
    if (part.length === keys.length) yield await sql.all(statement(where), ...values);
    else if (table === 'logs') {
      yield await sql.all(
        statement('id IN ?'),
        part.map(({ id }) => id),
      );
    } else {
      const pairs = part.map(({ id, span_id }): SpanKey => [id, span_id]);
      yield await forPairs(sql, statement, SPAN_KEY, pairs);
    }
  }
}

/** The times of a trace's earliest records that have no number, in order. */
export const unnumberedTimes = (sql: Sql, trace: number, limit: number): Promise<number[]> =>
  sql.column(
    `SELECT ${SPAN_MS} AS ms FROM spans WHERE trace = ? AND arrival IS NULL
     UNION ALL SELECT time_ms FROM logs WHERE trace = ? AND arrival IS NULL ORDER BY ms LIMIT ?`,
    trace,
    trace,
    limit,
  );

export interface ArrivalRange {
  trace: number;
  first: number | null;
  last: number | null;
  unnumbered: number;
}

/** The range of each trace's spans, and of its logs. A trace that has no records has no range. */
export function arrivalRanges(sql: Sql, traces: number[]): Promise<ArrivalRange[]> {
  const of = (table: string) => `SELECT trace, min(arrival) AS first, max(arrival) AS last,
    count(*) - count(arrival) AS unnumbered FROM ${table} WHERE trace IN ? GROUP BY trace`;
  return sql.all(`${of('spans')} UNION ALL ${of('logs')}`, traces, traces);
}
