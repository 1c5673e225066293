import { stringifyJson } from '../../../src/lib/domain/json.js';
import type { Json } from '../../../src/lib/protocol/json.js';
import type { Attributes, Batch, LogRecord, Span } from '../../../src/lib/protocol/records.js';
import { LOG_FIELDS, SPAN_FIELDS } from '../../store/sql/telemetry/packing.js';
import { RecordReader, type SpanColumns } from '../../store/sql/telemetry/records.js';
import { digest, type HashedText } from '../../store/sql/telemetry/texts.js';
import { traceOfLog } from '../../telemetry/index.js';
import { toMs } from '../../telemetry/time.js';
import { readRecords, type BatchFacts } from './read-records.js';
import { MIN_SHARED_LENGTH, TextTable } from './text-table.js';

/** A record's row, but for the ids of its texts, which only the writer knows. */
interface PreparedRecord {
  /** The resource and scope. */
  origin: HashedText;
  /** The packed values, with a gap for the id of each of `texts`. */
  template: string;
  texts: HashedText[];
}

export interface PreparedSpan extends PreparedRecord, SpanColumns {
  trace_id: string;
}

export interface PreparedLog extends PreparedRecord {
  /** The trace that it belongs to, which may be a synthetic one. */
  trace_id: string | null;
  time_ms: number;
  fingerprint: string;
}

/** All that can be worked out from a batch without the database. Records are in the batch's order. */
export interface PreparedBatch {
  spans: PreparedSpan[];
  logs: PreparedLog[];
  texts: HashedText[];
  facts: BatchFacts;
}

/** JSON escapes this character, so it cannot occur in a template otherwise. */
const GAP = '\x01';

class Packer {
  /** The records of one request share their resource and scope. */
  readonly #origins = new Map<Attributes, { scope: Span['scope']; text: HashedText }>();
  readonly #table: TextTable;

  constructor(table: TextTable) {
    this.#table = table;
  }

  /** `store/sql/telemetry/packing.ts` describes the format. */
  pack(record: Span | LogRecord, values: Json[]): PreparedRecord {
    const { attributes } = record;
    const keys = Object.keys(attributes);
    values.push(keys);
    for (const key of keys) values.push(attributes[key] ?? null);
    const texts: HashedText[] = [];
    const template = `[${values.map((value) => this.#packValue(value, texts)).join()}]`;
    return { origin: this.#origin(record), template, texts };
  }

  #packValue(value: Json, texts: HashedText[]): string {
    const isText = typeof value === 'string';
    if (isText ? value.length < MIN_SHARED_LENGTH : typeof value !== 'object' || value === null) {
      return stringifyJson(value);
    }
    if (Array.isArray(value) && value.length === 0) return '["j","[]"]';
    let packed = isText ? '["t"' : '["j"';
    for (const piece of this.#table.pieces(isText ? value : stringifyJson(value))) {
      if (typeof piece === 'string') packed += `,${JSON.stringify(piece)}`;
      else {
        packed += `,${GAP}`;
        texts.push(piece);
      }
    }
    return `${packed}]`;
  }

  #origin({ resource_attributes, scope }: Span | LogRecord): HashedText {
    let known = this.#origins.get(resource_attributes);
    if (known?.scope !== scope) {
      known = { scope, text: this.#table.add(stringifyJson({ resource_attributes, scope })) };
      this.#origins.set(resource_attributes, known);
    }
    return known.text;
  }
}

export function prepareBatch(batch: Batch, options: { sessionKeys: string[] }): PreparedBatch {
  const table = new TextTable();
  const packer = new Packer(table);
  const spans = batch.spans.map((span): PreparedSpan => {
    const { origin, template, texts } = packer.pack(
      span,
      SPAN_FIELDS.map((field) => span[field]),
    );
    return {
      trace_id: span.trace_id,
      span_id: span.span_id,
      parent_span_id: span.parent_span_id,
      name: span.name,
      start_time_unix_nano: span.start_time_unix_nano,
      end_time_unix_nano: span.end_time_unix_nano,
      status_code: span.status_code,
      origin,
      template,
      texts,
    };
  });

  const seen = new Map<string, number>();
  const logs = batch.logs.map((log): PreparedLog => {
    // A log has no id. Equal records in one request are real repeats; in another request they are a retry.
    const content = digest(stringifyJson(log));
    const repeat = seen.get(content) ?? 0;
    seen.set(content, repeat + 1);
    return {
      trace_id: traceOfLog(log, options),
      time_ms: toMs(log.time_unix_nano),
      fingerprint: content + (repeat || ''),
      ...packer.pack(
        log,
        LOG_FIELDS.map((field) => log[field]),
      ),
    };
  });
  const facts = readRecords(batch, options, table);
  return { spans, logs, texts: table.all, facts };
}

/** Completes a record's row. `idOf` is called once for each use of a text. */
export function fillTemplate(
  { origin, template, texts }: PreparedRecord,
  idOf: (text: HashedText) => number,
): { origin: number; packed: string } {
  let packed = '';
  let from = 0;
  for (const text of texts) {
    const gap = template.indexOf(GAP, from);
    packed += template.slice(from, gap) + idOf(text);
    from = gap + 1;
  }
  return { origin: idOf(origin), packed: packed + template.slice(from) };
}

function asRow(record: PreparedRecord) {
  const bodies: string[] = [];
  const row = fillTemplate(record, ({ body }) => bodies.push(body) - 1);
  return { row, reader: new RecordReader({ get: (id) => bodies[id] }) };
}

export function unpackSpan(span: PreparedSpan): Span {
  const { row, reader } = asRow(span);
  return reader.span(span.trace_id, { ...span, ...row });
}

export function unpackLog(log: PreparedLog): LogRecord {
  const { row, reader } = asRow(log);
  return reader.log(row);
}
