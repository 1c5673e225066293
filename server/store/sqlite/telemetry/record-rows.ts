import { parseJson, stringifyJson } from '../../../../src/lib/domain/json.js';
import type { Json } from '../../../../src/lib/protocol/json.js';
import type { Attributes, LogRecord, Span } from '../../../../src/lib/protocol/records.js';
import type { SpanRole } from '../../../../src/lib/protocol/telemetry.js';
import { fromExactText, type Connection, type ExactText } from './connection.js';
import { pack, unpack } from './packing.js';
import type { TextReader, TextWriter } from './shared-texts.js';

/** What the rows of spans and logs have in common. */
export interface RecordRow {
  /** The session that the record names or inherits. If null, its trace's inferred session applies, if any. */
  session_id: string | null;
  origin: number;
  packed: string;
}

export interface SpanRow extends RecordRow {
  span_id: string;
  parent_span_id: string | null;
  name: ExactText;
  start_time_unix_nano: string;
  end_time_unix_nano: string;
  status_code: number;
  role: SpanRole;
  /** Null if it was stored before records were numbered. */
  arrival: number | null;
}

export interface LogRow extends RecordRow {
  id: number;
  arrival: number | null;
}

type Origin = Pick<Span, 'resource_attributes' | 'scope'>;

// The order of these fields is the stored format. The attributes' keys and values follow them.
const SPAN_FIELDS = ['kind', 'status_message', 'dropped_attributes_count', 'events', 'links'] as const;
const LOG_FIELDS = [
  'trace_id',
  'span_id',
  'time_unix_nano',
  'observed_time_unix_nano',
  'severity_number',
  'severity_text',
  'event_name',
  'body',
  'dropped_attributes_count',
] as const;

export const spanRows = (sql: Connection, trace: number): SpanRow[] =>
  sql.all('SELECT * FROM spans WHERE trace = ?', trace);

export const logRows = (sql: Connection, trace: number): LogRow[] =>
  sql.all('SELECT * FROM logs WHERE trace = ? ORDER BY id', trace);

function attributesOf(keys: string[], values: Json[]): Attributes {
  const attributes = Object.create(null) as Attributes;
  keys.forEach((key, index) => (attributes[key] = values[index] ?? null));
  return attributes;
}

/** Caches the JSON of a resource and scope, which the records of one request share. */
const originTexts = new WeakMap<Attributes, { scope: Origin['scope']; text: string }>();

function originText({ resource_attributes, scope }: Origin): string {
  let known = originTexts.get(resource_attributes);
  if (known?.scope !== scope) {
    known = { scope, text: stringifyJson({ resource_attributes, scope }) };
    originTexts.set(resource_attributes, known);
  }
  return known.text;
}

function packRecord(
  record: Span | LogRecord,
  fields: Json[],
  texts: TextWriter,
): Omit<RecordRow, 'session_id'> {
  const { attributes } = record;
  const keys = Object.keys(attributes);
  return {
    origin: texts.use(originText(record)),
    packed: pack([...fields, keys, ...keys.map((key) => attributes[key] ?? null)], texts),
  };
}

export const packSpan = (span: Span, texts: TextWriter): Omit<RecordRow, 'session_id'> =>
  packRecord(
    span,
    SPAN_FIELDS.map((field) => span[field]),
    texts,
  );

export const packLog = (log: LogRecord, texts: TextWriter): Omit<RecordRow, 'session_id'> =>
  packRecord(
    log,
    LOG_FIELDS.map((field) => log[field]),
    texts,
  );

/** Turns rows back into the records that were received. */
export class RecordReader {
  readonly #origins = new Map<number, Origin>();
  readonly #texts: TextReader;
  /** The length of the rows that were read, without their shared texts. */
  lengthRead = 0;

  constructor(texts: TextReader) {
    this.#texts = texts;
  }

  origin(id: number): Origin {
    let origin = this.#origins.get(id);
    if (!origin) {
      origin = parseJson(this.#texts.read(id)) as Origin;
      Object.setPrototypeOf(origin.resource_attributes, null);
      this.#origins.set(id, origin);
    }
    return origin;
  }

  span(traceId: string, row: SpanRow): Span {
    return this.#fill(row, SPAN_FIELDS, {
      trace_id: traceId,
      span_id: row.span_id,
      parent_span_id: row.parent_span_id,
      name: fromExactText(row.name),
      start_time_unix_nano: row.start_time_unix_nano,
      end_time_unix_nano: row.end_time_unix_nano,
      status_code: row.status_code,
    }) as Span;
  }

  log(row: LogRow): LogRecord {
    return this.#fill(row, LOG_FIELDS, {}) as LogRecord;
  }

  #fill(row: RecordRow, fields: readonly string[], record: Record<string, unknown>): unknown {
    this.lengthRead += row.packed.length;
    const values = unpack(row.packed, this.#texts);
    fields.forEach((field, index) => (record[field] = values[index]));
    record.attributes = attributesOf(values[fields.length] as string[], values.slice(fields.length + 1));
    return Object.assign(record, this.origin(row.origin));
  }
}
