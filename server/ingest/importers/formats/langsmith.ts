import type { Usage } from '../../../../src/lib/protocol/conversation.js';
import type { JsonObject } from '../../../../src/lib/protocol/json.js';
import type { Span } from '../../../../src/lib/protocol/records.js';
import { unwrapLangChain } from '../../../telemetry/content/messages.js';
import { replyIn } from '../../../telemetry/content/request-response.js';
import { asList, asObject } from '../../../telemetry/content/values.js';
import { textOf } from '../../otlp/decode/json-values.js';
import { SPAN_ID_BYTES, TRACE_ID_BYTES } from '../../otlp/decode/values.js';
import type { Format, Reading } from '../reading.js';
import { usageOf } from './conversation-attributes.js';
import { addSpan, exportedSpan } from './exported-span.js';
import { objectIn, objectsIn, structured, toId, type Field } from './fields.js';
import { openInferenceAttributes } from './openinference-attributes.js';
import { addScore, typedValue } from './score-fields.js';
import { requiredTime } from './times.js';

// A run's `session_id` is its project. The conversation is named in its metadata.

const KINDS = ['LLM', 'TOOL', 'RETRIEVER', 'EMBEDDING'];
const UUID_LENGTH = 36;

/** LangSmith needs a map, so it wraps any other value under one key. */
function unwrapped(field: Field, ...keys: string[]): Field {
  const value = structured(field);
  const [only, ...others] = Object.entries(objectIn(value));
  return only && others.length === 0 && keys.includes(only[0]) ? only[1] : value;
}

function usageOfRun(
  run: JsonObject,
  output: Field,
  metadata: JsonObject,
  reading: Reading,
): Usage | undefined {
  const reply = unwrapLangChain(asObject(replyIn(objectIn(output))));
  // The run's own counts are zero where nothing was reported, and do not tell what was cached.
  return [metadata, objectIn(output), reply, run]
    .map((holder) => usageOf(holder, reading))
    .find((usage) => usage?.inputTokens || usage?.outputTokens);
}

function runSpan(run: JsonObject, parent: Span | undefined, reading: Reading): Span {
  const type = textOf(run.run_type).toUpperCase();
  const kind = KINDS.includes(type) ? type : 'CHAIN';
  const extra = objectIn(run.extra);
  const metadata = { ...objectIn(run.metadata), ...objectIn(extra.metadata) };
  const parameters = { ...objectIn(metadata.ls_invocation_params), ...objectIn(extra.invocation_params) };
  const output = unwrapped(run.outputs, 'output', 'outputs', 'documents');
  const prompts = kind === 'LLM' ? asList(objectIn(run.inputs).prompts) : [];
  const rootId = textOf(run.dotted_order).split('.')[0]?.slice(-UUID_LENGTH);
  const name = textOf(run.name);
  const call = () => ({
    model: metadata.ls_model_name ?? parameters.model ?? parameters.model_name,
    provider: metadata.ls_provider,
    parameters,
    usage: usageOfRun(run, output, metadata, reading),
    cost: run.total_cost,
  });
  return exportedSpan('langsmith', {
    trace_id: parent?.trace_id ?? toId(run.trace_id || rootId || run.id, TRACE_ID_BYTES),
    span_id: toId(run.id, SPAN_ID_BYTES),
    parent_span_id: toId(run.parent_run_id, SPAN_ID_BYTES) || (parent?.span_id ?? null),
    name,
    start: requiredTime(run.start_time, 'start_time'),
    end: run.end_time ? requiredTime(run.end_time, 'end_time') : undefined,
    error: textOf(run.error) || undefined,
    attributes: {
      ...openInferenceAttributes({
        kind,
        name,
        input: prompts[0] ?? unwrapped(run.inputs, 'input', 'query'),
        output,
        metadata,
        call: kind === 'LLM' || kind === 'EMBEDDING' ? call() : undefined,
      }),
      'tool_call.id': extra.tool_call_id,
      'tag.tags': asList(structured(run.tags)).length > 0 ? run.tags : null,
    },
  });
}

/** A run has only a summary of its feedback: the mean of each key's scores, and how often each label was given. */
function readFeedback(
  run: JsonObject,
  { trace_id: traceId, span_id, parent_span_id }: Span,
  reading: Reading,
): void {
  const target = { traceId, spanId: parent_span_id === null ? undefined : span_id };
  for (const [name, field] of Object.entries(objectIn(run.feedback_stats))) {
    const { avg, n, values } = objectIn(field);
    const comment = Number(textOf(n)) > 1 ? `The mean of ${textOf(n)} scores.` : undefined;
    if (avg != null) addScore(reading, { name, value: avg, comment }, target);
    else
      for (const value of Object.keys(objectIn(values)))
        addScore(reading, { name, value }, target, [target, value]);
  }
}

function readRun(run: JsonObject, reading: Reading, parent?: Span): void {
  const span = addSpan(reading, textOf(run.name), () => runSpan(run, parent, reading));
  if (span) readFeedback(run, span, reading);
  if (textOf(run.run_type) === 'llm' && run.inputs == null)
    reading.warnOnce('This model call has no inputs. Export the runs with their inputs and outputs.');
  for (const child of objectsIn(run.child_runs)) readRun(child, reading, span);
}

export const langSmith: Format = {
  name: 'LangSmith',
  matches: (record) =>
    'run_type' in record && ('inputs' in record || 'start_time' in record) && 'id' in record,
  read: (run, reading) => readRun(run, reading),
};

export const langSmithFeedback: Format = {
  name: 'LangSmith feedback',
  matches: (record) => 'run_id' in record && 'key' in record && 'feedback_source' in record,
  read(feedback, reading) {
    const value = typedValue(feedback.score ?? feedback.value ?? null);
    if (value === null) return reading.findings.leaveOut('Feedback with no score and no value');
    const score = { name: textOf(feedback.key), value, comment: textOf(feedback.comment) || undefined };
    addScore(
      reading,
      score,
      { traceId: toId(feedback.trace_id ?? feedback.run_id, TRACE_ID_BYTES) },
      feedback.id,
    );
  },
};
