import { isJsonObject, tryParseJson } from '../../../../src/lib/domain/json.js';
import type { JsonObject } from '../../../../src/lib/protocol/json.js';
import type { Span } from '../../../../src/lib/protocol/records.js';
import { blankSpan, Malformed, quote, type Collector } from '../../otlp/decode/collector.js';
import { objectsOf, textOf } from '../../otlp/decode/json-values.js';
import { SPAN_ID_BYTES, TRACE_ID_BYTES, validId } from '../../otlp/decode/values.js';
import { derivedId, fieldOf, isoToNanos, objectsIn, toAttributes, type Field } from './fields.js';

// Converts Langfuse exports back into the spans that Langfuse's SDK would have sent.

const SOURCE = { resource_attributes: {}, scope: { name: 'langfuse-export', version: '' } };
const STATUS_ERROR = 2;
const TRACE_FIELDS = ['observations', 'input', 'output', 'sessionId', 'session_id', 'htmlPath'];

const isObservation = (value: JsonObject) =>
  fieldOf(value, 'traceId') != null && fieldOf(value, 'startTime') != null;

const isTrace = (value: JsonObject) =>
  'id' in value && 'timestamp' in value && TRACE_FIELDS.some((name) => name in value);

export const isLangfuseExport = (value: JsonObject): boolean =>
  isObservation(value) ||
  isTrace(value) ||
  (isJsonObject(value.trace) && isTrace(value.trace)) ||
  objectsIn(value.observations).some(isObservation);

/** Newer ids are OpenTelemetry's own; older ones are UUIDs or any text. */
export function langfuseId(field: Field, bytes: number): string {
  const text = textOf(field);
  const hex = text.replaceAll('-', '').toLowerCase();
  return text && ((/^[0-9a-f]+$/.test(hex) && validId(hex, bytes)) || derivedId(bytes, text));
}

const rootIdOf = (traceId: Field) => derivedId(SPAN_ID_BYTES, 'langfuse trace', textOf(traceId));

function timeOf(record: JsonObject, name: string): bigint {
  const time = isoToNanos(fieldOf(record, name));
  if (time !== undefined) return time;
  throw new Malformed(`its ${name} ${quote(textOf(fieldOf(record, name)))} is not an ISO 8601 time`);
}

/** Langfuse writes zeros where nothing was reported. */
function unlessAllZero(field: Field): JsonObject | undefined {
  const counts = typeof field === 'string' ? tryParseJson(field) : field;
  return isJsonObject(counts) && Object.values(counts).some((count) => Number(textOf(count)) > 0)
    ? counts
    : undefined;
}

function usageOf(observation: JsonObject): JsonObject | undefined {
  const older = isJsonObject(observation.usage) ? observation.usage : {};
  const count = (side: string, kind: string) =>
    older[side] ??
    fieldOf(observation, `${side}Usage`) ??
    fieldOf({ ...observation, ...older }, `${kind}Tokens`) ??
    null;
  return (
    unlessAllZero(fieldOf(observation, 'usageDetails')) ??
    unlessAllZero({ input: count('input', 'prompt'), output: count('output', 'completion') })
  );
}

const sharedFields = (record: JsonObject, trace: JsonObject) => ({
  'session.id': fieldOf(record, 'sessionId') || fieldOf(trace, 'sessionId') || null,
  'user.id': fieldOf(record, 'userId') || fieldOf(trace, 'userId') || null,
  'langfuse.environment': record.environment,
  'langfuse.observation.input': record.input === '' ? null : record.input,
  'langfuse.observation.output': record.output === '' ? null : record.output,
  'langfuse.observation.metadata': record.metadata,
});

function observationSpan(observation: JsonObject, trace: JsonObject | null): Span {
  const field = (name: string) => fieldOf(observation, name);
  const traceId = field('traceId') ?? trace?.id;
  const start = timeOf(observation, 'startTime');
  // A row that names its own session comes from an export that has no rows for traces.
  const hasTraceRow = trace !== null || !('sessionId' in observation || 'session_id' in observation);
  const failed = field('level') === 'ERROR';
  return {
    ...blankSpan(SOURCE),
    trace_id: langfuseId(traceId, TRACE_ID_BYTES),
    span_id: langfuseId(observation.id, SPAN_ID_BYTES),
    parent_span_id:
      langfuseId(field('parentObservationId'), SPAN_ID_BYTES) || (hasTraceRow ? rootIdOf(traceId) : null),
    name: textOf(observation.name),
    start_time_unix_nano: String(start),
    end_time_unix_nano: String(field('endTime') ? timeOf(observation, 'endTime') : start),
    status_code: failed ? STATUS_ERROR : 0,
    status_message: failed ? textOf(field('statusMessage')) : '',
    attributes: toAttributes({
      ...sharedFields(observation, trace ?? {}),
      'langfuse.observation.type': textOf(observation.type ?? 'span').toLowerCase(),
      'langfuse.observation.model.name': observation.model || field('providedModelName') || null,
      'langfuse.observation.model.parameters': field('modelParameters'),
      'langfuse.observation.usage_details': usageOf(observation),
      'langfuse.observation.cost_details': unlessAllZero(field('costDetails')),
      'langfuse.observation.completion_start_time': field('completionStartTime'),
      'langfuse.observation.level': field('level'),
      'langfuse.observation.status_message': field('statusMessage'),
    }),
  };
}

function rootSpan(trace: JsonObject, children: Span[]): Span {
  let start = timeOf(trace, 'timestamp');
  const seconds = children.length === 0 && typeof trace.latency === 'number' ? trace.latency : 0;
  let end = start + BigInt(Math.round(Math.min(Math.max(seconds, 0), 1e6) * 1e9));
  for (const child of children) {
    const [from, to] = [BigInt(child.start_time_unix_nano), BigInt(child.end_time_unix_nano)];
    if (from < start) start = from;
    if (to > end) end = to;
  }
  return {
    ...blankSpan(SOURCE),
    trace_id: langfuseId(trace.id, TRACE_ID_BYTES),
    span_id: rootIdOf(trace.id),
    name: textOf(trace.name) || 'trace',
    start_time_unix_nano: String(start),
    end_time_unix_nano: String(end),
    attributes: toAttributes({
      ...sharedFields(trace, trace),
      'langfuse.observation.type': 'span',
      'langfuse.trace.tags': trace.tags,
      'langfuse.release': trace.release,
    }),
  };
}

/** Reads a trace with its observations, from Langfuse's UI or API, or one row of a bulk export. */
export function readLangfuseExport(value: JsonObject, out: Collector): void {
  const spans: Span[] = [];
  const add = (record: JsonObject, convert: () => Span) => {
    try {
      spans.push(convert());
    } catch (error) {
      out.reject(quote(textOf(record.name ?? record.id)), error);
    }
  };
  const trace = isObservation(value)
    ? null
    : ([value.trace, value].filter(isJsonObject).find(isTrace) ?? null);
  const listed = isObservation(value) ? [value] : (value.observations ?? trace?.observations);
  // A list of traces names their observations by id alone.
  const onlyIds =
    Array.isArray(listed) && listed.length > 0 && listed.every((item) => typeof item === 'string');
  if (onlyIds) out.warn('This trace lists its observations without their content, so it has no model calls.');
  for (const observation of onlyIds ? [] : objectsOf(listed, 'Observations', out)) {
    add(observation, () => observationSpan(observation, trace));
  }
  if (trace) add(trace, () => rootSpan(trace, spans));
  for (const span of spans) out.addSpan(span);
}
