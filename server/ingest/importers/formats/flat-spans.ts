import { isJsonObject } from '../../../../src/lib/domain/json.js';
import type { Json, JsonObject } from '../../../../src/lib/protocol/json.js';
import type { Span } from '../../../../src/lib/protocol/records.js';
import { asNumber } from '../../../telemetry/content/values.js';
import { readAttributes, readId, readUint32, textOf } from '../../otlp/decode/json-values.js';
import { SPAN_KINDS, STATUS_CODES } from '../../otlp/decode/json.js';
import { SPAN_ID_BYTES, TRACE_ID_BYTES } from '../../otlp/decode/values.js';
import type { Format, Reading } from '../reading.js';
import { addSpan, exportedSpan } from './exported-span.js';
import {
  keyOf,
  looseField,
  objectIn,
  objectsIn,
  structured,
  toAttributes,
  toId,
  type Field,
} from './fields.js';
import { addScore, typedValue } from './score-fields.js';
import { endOf, optionalTime, requiredTime } from './times.js';

// Reads spans that stand alone, each with its own ids, as SDKs print them and as Phoenix and databases export them.

const TRACE_ID = ['traceid', 'contexttraceid'];
const SPAN_ID = ['spanid', 'contextspanid'];
const START = ['starttimeunixnano', 'starttime', 'starttimens', 'starttimestamp', 'start', 'timestamp'];
const END = ['endtimeunixnano', 'endtime', 'endtimens', 'endtimestamp', 'end'];
const ATTRIBUTES = ['attributes', 'spanattributes'];
const COLUMN = 'attributes.';
const OPENINFERENCE_KIND =
  /^(?:LLM|CHAIN|TOOL|AGENT|RETRIEVER|RERANKER|EMBEDDING|GUARDRAIL|EVALUATOR|PROMPT)$/;
/** Phoenix turns dotted keys into nested maps and lists. These are the keys that hold more of them. */
const NESTED_MAP =
  /^(?:llm|input|output|openinference|session|user|tool|agent|graph|retrieval|reranker|embedding|gen_ai(?:\.(?:request|response|usage|operation|conversation|provider|agent|input|output|tool|tool\.call))?|openinference\.span)$|\.(?:\d+|message|message_content|image|tool|tool_call|function|document|token_count|cost|\w+_details)$/;
const NESTED_LIST = /^llm\.(?:\w+_messages|tools)$|\.(?:contents|tool_calls|\w*documents|embeddings)$/;

const contextOf = (record: JsonObject) => objectIn(looseField(record, ['context', 'spancontext']));
const idField = (record: JsonObject, names: string[]) =>
  looseField(record, names) ?? looseField(contextOf(record), names);

/** Reads an id in hex, with `0x` or MLflow's `tr-` before it or not, in base64, or as any other text. */
export function flatId(field: Field, bytes: number): string {
  const text = textOf(field)
    .trim()
    .replace(/^(?:0x|tr-)/, '');
  if (/^0*$/.test(text)) return '';
  return ((text.endsWith('=') || text.length === bytes * 2) && readId(text, bytes)) || toId(text, bytes);
}

function flatten(into: JsonObject, key: string, field: Json): void {
  const [isList, isMap] = [NESTED_LIST.test(key), NESTED_MAP.test(key)];
  // The text under a key such as `input` is the application's own.
  const value = isList ? structured(field) : field;
  if ((isList && Array.isArray(value)) || (isMap && isJsonObject(value))) {
    for (const [name, inner] of Object.entries(value)) flatten(into, `${key}.${name}`, inner);
  } else if (field !== null) into[key] = field;
}

function attributesIn(field: Field, reading: Reading): JsonObject {
  const value = structured(field);
  return Array.isArray(value) ? readAttributes(value, reading.out) : objectIn(value);
}

function attributesOf(record: JsonObject, reading: Reading): JsonObject {
  const attributes = Object.create(null) as JsonObject;
  const given = attributesIn(looseField(record, ATTRIBUTES), reading);
  for (const [key, value] of Object.entries(given)) flatten(attributes, key, value);
  for (const [key, cell] of Object.entries(record)) {
    if (!key.startsWith(COLUMN)) continue;
    const name = key.slice(COLUMN.length);
    const isPythonMap = typeof cell === 'string' && cell.startsWith("{'");
    flatten(attributes, name, isPythonMap ? (structured(cell) ?? cell) : cell);
  }
  const kind = textOf(looseField(record, ['spankind', 'kind'])).toUpperCase();
  if (OPENINFERENCE_KIND.test(kind)) attributes['openinference.span.kind'] ??= kind;
  return attributes;
}

function endOfSpan(record: JsonObject, start: bigint, reading: Reading): bigint | undefined {
  const end = looseField(record, END);
  if (end != null && Number(textOf(end)) !== 0) return requiredTime(end, 'end time');
  const [, minutes, seconds] = /^PT(?:(\d{1,6})M)?(?:([\d.]{1,16})S)?$/.exec(textOf(record.duration)) ?? [];
  const total = Number(minutes ?? 0) * 60 + (asNumber(seconds) ?? 0);
  if (total > 0 && total < 1e8) return start + BigInt(Math.round(total * 1e9));
  const given = endOf(record, start, reading);
  if (given === undefined && looseField(record, ['duration']) != null)
    reading.findings.leaveOut('Durations with no unit');
  return given;
}

/** Converts one span. `adjust` may change its attributes. */
export function flatSpan(
  tool: string,
  record: JsonObject,
  reading: Reading,
  adjust = (attributes: JsonObject) => attributes,
): Span {
  const start = requiredTime(looseField(record, START), 'start time');
  const status = structured(record.status);
  const statusField = (names: string[]) =>
    (isJsonObject(status) ? looseField(status, names) : undefined) ?? looseField(record, names);
  const code = isJsonObject(status)
    ? statusField(['statuscode', 'code'])
    : (looseField(record, ['statuscode']) ?? status);
  const resource = objectIn(record.resource);
  const parent =
    looseField(record, ['parentspanid', 'parentid']) ?? objectIn(record.parentSpanContext).spanId;
  const enumOf = (field: Field, names: string[]) => readUint32(textOf(field).split('.').at(-1), names);
  const span = exportedSpan(tool, {
    trace_id: flatId(idField(record, TRACE_ID), TRACE_ID_BYTES),
    span_id: flatId(idField(record, SPAN_ID) ?? record.id, SPAN_ID_BYTES),
    parent_span_id: flatId(parent, SPAN_ID_BYTES) || null,
    name: textOf(looseField(record, ['name', 'spanname'])),
    kind: enumOf(looseField(record, ['kind', 'spankind']), SPAN_KINDS),
    start,
    end: endOfSpan(record, start, reading),
    status_code: enumOf(code, STATUS_CODES),
    status_message: textOf(statusField(['statusmessage', 'description']) ?? objectIn(status).message),
    attributes: adjust(attributesOf(record, reading)),
    dropped_attributes_count: readUint32(looseField(record, ['droppedattributescount'])),
    resource: attributesIn(
      resource.attributes ?? looseField(record, ['resourceattributes']) ?? resource,
      reading,
    ),
    events: objectsIn(looseField(record, ['events', 'spanevents'])).map((event) => ({
      name: textOf(event.name),
      time_unix_nano: String(
        optionalTime(looseField(event, ['timeunixnano', 'timestamp', 'time']), reading) ?? start,
      ),
      attributes: toAttributes(attributesIn(event.attributes, reading)),
    })),
    links: objectsIn(record.links).map((link) => ({
      trace_id: flatId(idField(link, TRACE_ID), TRACE_ID_BYTES),
      span_id: flatId(idField(link, SPAN_ID), SPAN_ID_BYTES),
      attributes: toAttributes(attributesIn(link.attributes, reading)),
    })),
  });
  if (/^\[[^\]]/.test(textOf(structured(record.events))))
    reading.findings.leaveOut('Events of spans that could not be read');
  const scope = objectIn(looseField(record, ['scope', 'instrumentationscope', 'instrumentationlibrary']));
  const library = textOf(scope.name ?? looseField(record, ['scopename']));
  return library ? { ...span, scope: { name: library, version: textOf(scope.version) } } : span;
}

function readTree(tool: string, record: JsonObject, reading: Reading): void {
  addSpan(reading, textOf(looseField(record, ['name', 'spanname'])), () => flatSpan(tool, record, reading));
  for (const child of objectsIn(looseField(record, ['childspans', 'children'])))
    readTree(tool, child, reading);
}

const hasColumns = (record: JsonObject) => Object.keys(record).some((key) => key.startsWith(COLUMN));

function isFlatSpan(record: JsonObject): boolean {
  const has = (names: string[]) => (keyOf(record, names) ?? keyOf(contextOf(record), names)) !== undefined;
  const hasAttributes = has(ATTRIBUTES) || hasColumns(record);
  // Logs of requests may have a trace's ids too, but they have no attributes and no name.
  return (
    has(TRACE_ID) && (hasAttributes ? has([...SPAN_ID, 'id']) : has(SPAN_ID) && has(START) && has(['name']))
  );
}

const spanFormat = (name: string, tool: string, isParticular: (record: JsonObject) => boolean): Format => ({
  name,
  matches: (record) => isParticular(record) && isFlatSpan(record),
  read: (record, reading) => readTree(tool, record, reading),
});

export const phoenix = spanFormat(
  'Phoenix',
  'phoenix',
  (record) => 'span_kind' in record && ('context' in record || 'context.trace_id' in record),
);
export const pythonConsole = spanFormat('Python console spans', 'console', (record) =>
  textOf(record.kind).startsWith('SpanKind.'),
);
export const flatSpans = spanFormat('Span list', 'spans', () => true);

/** What Phoenix's list of traces holds. Its spans have no attributes. */
export const phoenixOutline: Format = {
  name: 'Phoenix',
  matches: (record) => 'trace_id' in record && 'project_id' in record && 'token_count_total' in record,
  read(_record, reading) {
    reading.findings.leaveOut('Outlines of traces');
    reading.warnOnce("Phoenix's list of traces holds no messages. Export the spans instead.");
  },
};

export const phoenixAnnotation: Format = {
  name: 'Phoenix annotations',
  matches: (record) => 'annotator_kind' in record,
  read(record, reading) {
    const result = (name: string) =>
      objectIn(record.result)[name] ?? record[`result.${name}`] ?? record[name];
    const label = textOf(result('label')) || undefined;
    const score = {
      name: textOf(record.annotation_name ?? record.name),
      value: typedValue(result('score') ?? null) ?? label ?? null,
      label: result('score') == null ? undefined : label,
      comment: textOf(result('explanation')) || undefined,
    };
    const target = {
      sessionId: textOf(record.session_id) || undefined,
      traceId: flatId(idField(record, TRACE_ID), TRACE_ID_BYTES) || undefined,
      spanId: flatId(idField(record, SPAN_ID), SPAN_ID_BYTES) || undefined,
    };
    if (score.value === null) reading.findings.leaveOut('Annotations with no score and no label');
    else addScore(reading, score, target, [target, record.identifier ?? '']);
  },
};
