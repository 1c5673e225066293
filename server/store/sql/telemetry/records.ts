import { parseJson } from '../../../../src/lib/domain/json.js';
import type { Attributes, LogRecord, Span } from '../../../../src/lib/protocol/records.js';
import type { SpanRole } from '../../../../src/lib/protocol/telemetry.js';
import { batchesOf } from '../../../util/batches.js';
import type { Sql } from '../sql.js';
import { fromExactText, type ExactText } from './exact-text.js';
import { LOG_FIELDS, SPAN_FIELDS, textIdsOf, unpack } from './packing.js';
import { loadTexts, textSizes } from './texts.js';

/** Records are read in windows whose texts take about this much. */
const WINDOW_BYTES = 8 * 1024 * 1024;
/** The sizes of texts are looked up for rows of this length at a time. */
const SIZED_ROW_LENGTH = 512 * 1024;

/** What the rows of spans and logs have in common. */
export interface RecordRow {
  /** The session that the record names or inherits. If null, its trace's inferred session applies, if any. */
  session_id: string | null;
  /** The text that holds the resource and scope. */
  origin: number;
  packed: string;
  /** Null if it was stored before records were numbered. */
  arrival: number | null;
}

/** The fields of a span that have columns of their own. */
export type SpanColumns = Pick<
  Span,
  'span_id' | 'parent_span_id' | 'name' | 'start_time_unix_nano' | 'end_time_unix_nano' | 'status_code'
>;

export interface SpanRow extends RecordRow, SpanColumns {
  trace: number;
  role: SpanRole;
}

export interface LogRow extends RecordRow {
  id: number;
  trace: number | null;
  time_ms: number;
}

type Packed = Pick<RecordRow, 'origin' | 'packed'>;
type Origin = Pick<Span, 'resource_attributes' | 'scope'>;

/** Decodes the name in a row that was selected from `spans`. */
export function withName<Row extends { name: ExactText }>(sql: Sql, row: Row): Row & { name: string } {
  return Object.assign(row, { name: fromExactText(sql.dialect, row.name) });
}

export const spanRows = async (sql: Sql, traces: number[]): Promise<SpanRow[]> =>
  (await sql.all<SpanRow>('SELECT * FROM spans WHERE trace IN ?', traces)).map((row) => withName(sql, row));

export const logRows = (sql: Sql, traces: number[]): Promise<LogRow[]> =>
  sql.all('SELECT * FROM logs WHERE trace IN ? ORDER BY id', traces);

/** Turns rows back into the records that were received, given their texts. */
export class RecordReader {
  readonly #origins = new Map<number, Origin>();
  readonly #textOf: (id: number) => string;

  constructor(texts: Pick<Map<number, string>, 'get'>) {
    this.#textOf = (id) => {
      const text = texts.get(id);
      if (text === undefined) throw new Error(`Shared text ${id} is missing`);
      return text;
    };
  }

  origin(id: number): Origin {
    let origin = this.#origins.get(id);
    if (!origin) {
      origin = parseJson(this.#textOf(id)) as Origin;
      Object.setPrototypeOf(origin.resource_attributes, null);
      this.#origins.set(id, origin);
    }
    return origin;
  }

  span(traceId: string, row: SpanColumns & Packed): Span {
    return this.#fill(row, SPAN_FIELDS, {
      trace_id: traceId,
      span_id: row.span_id,
      parent_span_id: row.parent_span_id,
      name: row.name,
      start_time_unix_nano: row.start_time_unix_nano,
      end_time_unix_nano: row.end_time_unix_nano,
      status_code: row.status_code,
    }) as Span;
  }

  log(row: Packed): LogRecord {
    return this.#fill(row, LOG_FIELDS, {}) as LogRecord;
  }

  #fill(row: Packed, fields: readonly string[], record: Record<string, unknown>): unknown {
    const values = unpack(row.packed, this.#textOf);
    fields.forEach((field, index) => (record[field] = values[index]));
    const attributes = Object.create(null) as Attributes;
    const keys = values[fields.length] as string[];
    keys.forEach((key, index) => (attributes[key] = values[fields.length + 1 + index] ?? null));
    record.attributes = attributes;
    return Object.assign(record, this.origin(row.origin));
  }
}

/** Yields each row with the ids of its texts, and the sizes of those. */
async function* withTextSizes<Row extends Packed>(
  sql: Sql,
  rows: Row[],
): AsyncGenerator<{ row: Row; ids: number[] }[] & { sizes: Map<number, number> }> {
  for (const batch of batchesOf(rows, SIZED_ROW_LENGTH, ({ packed }) => packed.length)) {
    const part = batch.map((row) => ({ row, ids: textIdsOf(row) }));
    const sizes = await textSizes(
      sql,
      part.flatMap(({ ids }) => ids),
    );
    yield Object.assign(part, { sizes });
  }
}

/** How many bytes each row takes once it is read. A history that every call repeats counts each time. */
export async function unpackedSizes(sql: Sql, rows: Packed[]): Promise<number[]> {
  const result: number[] = [];
  for await (const part of withTextSizes(sql, rows)) {
    for (const { row, ids } of part)
      result.push(ids.reduce((sum, id) => sum + (part.sizes.get(id) ?? 0), row.packed.length));
  }
  return result;
}

/** Splits rows into windows, and loads the texts of one window at a time. Texts that the last one had are kept. */
async function* windowsOf<Row extends Packed>(sql: Sql, rows: Row[]): AsyncGenerator<[Row[], RecordReader]> {
  let held = new Map<number, string>();
  let window = { rows: [] as Row[], ids: new Set<number>(), bytes: 0 };
  async function close(): Promise<[Row[], RecordReader]> {
    const { rows, ids } = window;
    const kept = new Map([...held].filter(([id]) => ids.has(id)));
    held = kept;
    const missing = [...ids].filter((id) => !kept.has(id));
    for (const [id, text] of await loadTexts(sql, missing)) kept.set(id, text);
    window = { rows: [], ids: new Set(), bytes: 0 };
    return [rows, new RecordReader(kept)];
  }
  for await (const part of withTextSizes(sql, rows)) {
    for (const { row, ids } of part) {
      window.rows.push(row);
      for (const id of ids) {
        if (!window.ids.has(id) && !held.has(id)) window.bytes += part.sizes.get(id) ?? 0;
        window.ids.add(id);
      }
      if (window.bytes >= WINDOW_BYTES) yield await close();
    }
  }
  if (window.rows.length > 0) yield await close();
}

/** Yields the span of each row in turn, so that only one need be in memory. */
export async function* readSpans<Row extends SpanColumns & Packed>(
  sql: Sql,
  rows: Row[],
  traceIdOf: (row: Row) => string,
): AsyncGenerator<[Span, Row]> {
  for await (const [window, reader] of windowsOf(sql, rows)) {
    for (const row of window) yield [reader.span(traceIdOf(row), row), row];
  }
}

export async function* readLogs<Row extends Packed>(sql: Sql, rows: Row[]): AsyncGenerator<[LogRecord, Row]> {
  for await (const [window, reader] of windowsOf(sql, rows)) {
    for (const row of window) yield [reader.log(row), row];
  }
}
