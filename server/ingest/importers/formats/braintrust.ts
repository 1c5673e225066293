import type { JsonObject } from '../../../../src/lib/protocol/json.js';
import type { Span } from '../../../../src/lib/protocol/records.js';
import { isMessage } from '../../../telemetry/content/messages.js';
import { readProviderUsage } from '../../../telemetry/content/usage.js';
import { asList, toText } from '../../../telemetry/content/values.js';
import { textOf } from '../../otlp/decode/json-values.js';
import { SPAN_ID_BYTES, TRACE_ID_BYTES } from '../../otlp/decode/values.js';
import type { Format } from '../reading.js';
import { setupOf } from './conversation-attributes.js';
import { addSpan, exportedSpan } from './exported-span.js';
import { objectIn, objectsIn, structured, toId } from './fields.js';
import { openInferenceAttributes } from './openinference-attributes.js';
import { addScore, namedScores } from './score-fields.js';
import { requiredTime } from './times.js';

const KINDS: Record<string, string> = { llm: 'LLM', tool: 'TOOL' };

const traceIdOf = (row: JsonObject) => toId(row.root_span_id ?? row.span_id ?? row.id, TRACE_ID_BYTES);

function rowSpan(row: JsonObject): Span {
  const [about, metadata, metrics] = [
    objectIn(row.span_attributes),
    objectIn(row.metadata),
    objectIn(row.metrics),
  ];
  const [parent] = asList(structured(row.span_parents));
  const type = textOf(about.type);
  const kind = Object.hasOwn(KINDS, type) ? (KINDS[type] ?? '') : parent ? 'CHAIN' : 'AGENT';
  const name = textOf(about.name ?? row.name);
  const choices = objectsIn(row.output).filter((choice) => isMessage(choice.message));
  const usage = readProviderUsage({
    ...metrics,
    cached_tokens: metrics.prompt_cached_tokens ?? null,
    cache_write_tokens: metrics.prompt_cache_creation_tokens ?? null,
    reasoning_tokens: metrics.completion_reasoning_tokens ?? null,
  });
  const { model, provider } = metadata;
  const call = { model, provider, parameters: setupOf(metadata) ?? {}, usage, cost: metrics.estimated_cost };
  return exportedSpan('braintrust', {
    trace_id: traceIdOf(row),
    span_id: toId(row.span_id ?? row.id, SPAN_ID_BYTES),
    parent_span_id: toId(parent, SPAN_ID_BYTES) || null,
    name,
    start: requiredTime(metrics.start ?? row.created, 'time'),
    end: metrics.start && metrics.end ? requiredTime(metrics.end, 'end') : undefined,
    error: row.error ? toText(row.error) : undefined,
    attributes: {
      ...openInferenceAttributes({
        kind,
        name,
        input: structured(row.input),
        output: choices.length > 0 ? { choices } : row.output,
        metadata,
        call: kind === 'LLM' ? call : undefined,
      }),
      'metadata.expected': row.expected,
      'tag.tags': row.tags,
    },
  });
}

export const braintrust: Format = {
  name: 'Braintrust',
  matches: (row) => 'root_span_id' in row || '_xact_id' in row,
  read(row, reading) {
    const { type, purpose } = objectIn(row.span_attributes);
    // A scorer's calls to a model are no part of the conversation.
    if (type === 'score' || purpose === 'scorer')
      reading.findings.leaveOut("The spans of Braintrust's scorers");
    else addSpan(reading, textOf(row.id), () => rowSpan(row));
    for (const score of namedScores(row.scores)) addScore(reading, score, { traceId: traceIdOf(row) });
  },
};
