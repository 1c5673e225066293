import { isJsonObject, tryParseJson } from '../../../../src/lib/domain/json.js';
import type { JsonObject } from '../../../../src/lib/protocol/json.js';
import type { Span } from '../../../../src/lib/protocol/records.js';
import { asNumber, unquote } from '../../../telemetry/content/values.js';
import { SESSION_KEYS } from '../../../telemetry/dialects/index.js';
import { pick } from '../../../telemetry/request/setting-names.js';
import { objectsOf, textOf } from '../../otlp/decode/json-values.js';
import { SPAN_ID_BYTES, TRACE_ID_BYTES } from '../../otlp/decode/values.js';
import type { Format, Reading } from '../reading.js';
import { addSpan, exportedSpan } from './exported-span.js';
import { derivedId, fieldOf, keyOf, objectIn, objectsIn, structured, toId, type Field } from './fields.js';
import { addScore, typedValue } from './score-fields.js';
import { requiredTime } from './times.js';

// Converts Langfuse exports back into the spans that Langfuse was sent.

const TYPES = /^"?(?:span|generation|event|agent|tool|chain|retriever|evaluator|embedding|guardrail)"?$/i;
const TRACE_MARKS = ['observations', 'htmlpath', 'bookmarked', 'projectid', 'public'];

const has = (record: JsonObject, ...names: string[]) => keyOf(record, names) !== undefined;

const isObservation = (value: JsonObject) =>
  'id' in value &&
  has(value, 'starttime') &&
  (has(value, 'parentobservationid') || (has(value, 'traceid') && TYPES.test(textOf(value.type))));

const isScore = (value: JsonObject) =>
  'name' in value &&
  has(value, 'datatype') &&
  has(value, 'traceid', 'sessionid') &&
  has(value, 'value', 'stringvalue');

const isTrace = (value: JsonObject) =>
  'id' in value &&
  'timestamp' in value &&
  !('messages' in value) &&
  (has(value, ...TRACE_MARKS) || ('name' in value && 'tags' in value));

const rootIdOf = (traceId: Field) => derivedId(SPAN_ID_BYTES, 'langfuse trace', textOf(traceId));
const timeOf = (record: JsonObject, name: string) => requiredTime(fieldOf(record, name), name);

/** Langfuse writes zeros where nothing was reported. */
function unlessAllZero(field: Field): JsonObject | undefined {
  const counts = objectIn(field);
  return Object.values(counts).some((count) => Number(textOf(count)) > 0) ? counts : undefined;
}

function usageOf(observation: JsonObject): JsonObject | undefined {
  const older = objectIn(observation.usage);
  const count = (side: string, kind: string) =>
    older[side] ??
    fieldOf(observation, `${side}Usage`) ??
    fieldOf({ ...observation, ...older }, `${kind}Tokens`) ??
    null;
  // Langfuse can also count characters, seconds or images.
  if (older.unit && older.unit !== 'TOKENS') return undefined;
  return (
    unlessAllZero(fieldOf(observation, 'usageDetails')) ??
    unlessAllZero({ input: count('input', 'prompt'), output: count('output', 'completion') })
  );
}

/** Langfuse keeps an OpenTelemetry span's own attributes in its metadata, nested or under dotted keys. */
function keptUnder(name: string, record: JsonObject): JsonObject {
  const metadata = objectIn(unquote(record.metadata));
  const dotted = Object.entries(metadata).flatMap(([key, value]) =>
    key.startsWith(`${name}.`) ? [[key.slice(name.length + 1), value] as const] : [],
  );
  return { ...objectIn(metadata[name]), ...Object.fromEntries(dotted) };
}

const sharedFields = (record: JsonObject, trace: JsonObject) => ({
  'session.id': fieldOf(record, 'sessionId') || fieldOf(trace, 'sessionId') || null,
  'user.id': fieldOf(record, 'userId') || fieldOf(trace, 'userId') || null,
  'langfuse.environment': record.environment,
  'langfuse.release': record.release,
  'langfuse.observation.input': record.input === '' ? null : record.input,
  'langfuse.observation.output': record.output === '' ? null : record.output,
  'langfuse.observation.metadata': record.metadata,
});

function observationSpan(observation: JsonObject, trace: JsonObject | null): Span {
  const field = (name: string) => fieldOf(observation, name);
  const traceId = field('traceId') ?? trace?.id;
  // A row that names its own session comes from an export that has no rows for traces.
  const hasTraceRow = trace !== null || !has(observation, 'sessionid');
  // These hold what Langfuse does not pick out, such as the system prompt and the tools. The trace names the session.
  const sent = pick(
    keptUnder('attributes', observation),
    (key) => !key.startsWith('langfuse.') && !SESSION_KEYS.includes(key),
  );
  const type = textOf(observation.type ?? 'span').toLowerCase();
  const isTool =
    type === 'span' && (sent['gen_ai.operation.name'] === 'execute_tool' || 'gen_ai.tool.name' in sent);
  const total = field('calculatedTotalCost') ?? field('totalCost') ?? null;
  return exportedSpan('langfuse', {
    trace_id: toId(traceId, TRACE_ID_BYTES),
    span_id: toId(observation.id, SPAN_ID_BYTES),
    parent_span_id:
      toId(field('parentObservationId'), SPAN_ID_BYTES) || (hasTraceRow ? rootIdOf(traceId) : null),
    name: textOf(observation.name),
    start: timeOf(observation, 'startTime'),
    end: field('endTime') ? timeOf(observation, 'endTime') : undefined,
    error: field('level') === 'ERROR' ? textOf(field('statusMessage')) : undefined,
    resource: keptUnder('resourceAttributes', observation),
    attributes: {
      ...sent,
      ...sharedFields(observation, trace ?? {}),
      'langfuse.observation.type': isTool ? 'tool' : type,
      'langfuse.observation.model.name': observation.model || field('providedModelName') || null,
      'langfuse.observation.model.parameters': field('modelParameters'),
      'langfuse.observation.usage_details': usageOf(observation),
      'langfuse.observation.cost_details': unlessAllZero(field('costDetails')) ?? unlessAllZero({ total }),
      'langfuse.observation.completion_start_time': field('completionStartTime'),
      'langfuse.observation.level': field('level'),
      'langfuse.observation.status_message': field('statusMessage'),
    },
  });
}

function rootSpan(trace: JsonObject, children: Span[]): Span {
  let start = timeOf(trace, 'timestamp');
  const seconds = children.length === 0 ? (asNumber(trace.latency) ?? 0) : 0;
  let end = seconds > 0 && seconds < 1e6 ? start + BigInt(Math.round(seconds * 1e9)) : undefined;
  for (const child of children) {
    const [from, to] = [BigInt(child.start_time_unix_nano), BigInt(child.end_time_unix_nano)];
    if (from < start) start = from;
    if (to > from && to > (end ?? 0n)) end = to;
  }
  return exportedSpan('langfuse', {
    trace_id: toId(trace.id, TRACE_ID_BYTES),
    span_id: rootIdOf(trace.id),
    name: textOf(trace.name) || 'trace',
    start,
    // A row of a bulk export has no end, but its observations, in other rows, may time the turn.
    end: end ?? (children.length === 0 ? start : undefined),
    resource: keptUnder('resourceAttributes', trace),
    attributes: {
      ...sharedFields(trace, trace),
      'langfuse.observation.type': 'span',
      'langfuse.trace.tags': trace.tags,
    },
  });
}

function readScore(score: JsonObject, reading: Reading, trace?: JsonObject): void {
  const field = (name: string) => fieldOf(score, name);
  const [type, number] = [field('dataType'), typedValue(score.value ?? null)];
  if (type === 'CORRECTION' || type === 'TEXT')
    return reading.findings.leaveOut("Langfuse's corrections and notes");
  const value =
    type === 'BOOLEAN' ? Boolean(number) : type === 'CATEGORICAL' ? (field('stringValue') ?? number) : number;
  const target = {
    traceId: toId(field('traceId') ?? trace?.id, TRACE_ID_BYTES) || undefined,
    spanId: toId(field('observationId'), SPAN_ID_BYTES) || undefined,
    sessionId: field('traceId') ? undefined : textOf(field('sessionId')) || undefined,
  };
  addScore(
    reading,
    { name: textOf(score.name), value, comment: textOf(score.comment) || undefined },
    target,
    score.id,
  );
}

/** Some releases write each cell of a CSV export as JSON, so that text is in quotes. */
const withoutQuotes = (row: JsonObject): JsonObject =>
  textOf(row.id).startsWith('"')
    ? Object.fromEntries(
        Object.entries(row).map(([key, cell]) => {
          const value = typeof cell === 'string' ? tryParseJson(cell) : undefined;
          return [key, value === undefined ? cell : value];
        }),
      )
    : row;

/** Reads a trace with its observations, from Langfuse's UI or API, or one row of a bulk export. */
function readExport(record: JsonObject, reading: Reading): void {
  const value = withoutQuotes(record);
  if (isScore(value)) return readScore(value, reading);
  const trace = isObservation(value)
    ? null
    : ([value.trace].filter(isJsonObject)[0] ?? (isTrace(value) ? value : null));
  const listed = isObservation(value) ? [value] : structured(value.observations ?? trace?.observations);
  // A list of traces names their observations by id alone.
  const onlyIds =
    Array.isArray(listed) && listed.length > 0 && listed.every((item) => typeof item === 'string');
  if (onlyIds) {
    reading.findings.leaveOut('Observations that are only named', listed.length);
    reading.warnOnce('This trace lists its observations without their content, so it has no model calls.');
  }
  const spans = (onlyIds ? [] : objectsOf(listed, 'Observations', reading.out)).flatMap((observation) => {
    if (textOf(observation.type).toLowerCase() === 'generation' && !has(observation, 'input', 'output'))
      reading.warnOnce(
        "The observations have no input or output, which Langfuse's download of a trace can leave out. Fetch the trace from its API, or export the observations.",
      );
    return (
      addSpan(reading, textOf(observation.name ?? observation.id), () =>
        observationSpan(observation, trace),
      ) ?? []
    );
  });
  if (trace) addSpan(reading, textOf(trace.name ?? trace.id), () => rootSpan(trace, spans));
  const scores = structured(value.scores ?? trace?.scores);
  for (const score of objectsIn(scores)) readScore(score, reading, trace ?? undefined);
  if (Array.isArray(scores))
    reading.findings.leaveOut('Scores that are only named', scores.length - objectsIn(scores).length);
}

export const langfuse: Format = {
  name: 'Langfuse',
  matches: (value) =>
    isObservation(value) ||
    isScore(value) ||
    isTrace(value) ||
    (isJsonObject(value.trace) && isTrace(value.trace)) ||
    (Array.isArray(value.observations) && objectsIn(value.observations).some(isObservation)),
  read: readExport,
};
