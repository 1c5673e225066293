import type { JsonObject } from '../../../src/lib/protocol/json.js';
import type { Span } from '../../../src/lib/protocol/records.js';
import { unwrapToolMessage } from '../content/messages.js';
import { readParameters } from '../content/setup.js';
import { readCounts, readProviderUsage, toUsage } from '../content/usage.js';
import { asCount, asNumber, asObject, asText, unquote } from '../content/values.js';
import { msUntil, type Dialect, type RecordKind } from './dialect.js';
import { readLangChainInput } from './langfuse-langchain.js';

const KINDS = new Map<string, RecordKind>([
  ['generation', 'model'],
  ['embedding', 'embedding'],
  ['tool', 'tool'],
  ['agent', 'agent'],
  ['span', 'chain'],
  ['chain', 'chain'],
  ['retriever', 'retrieval'],
]);
const TOOL_SPAN_PREFIX = /^(?:execute_tool |running tool: |Function: |ai\.toolCall )/;

/** Langfuse's counts are disjoint: `input` excludes every other `input…` count, so they are added up. */
function readUsage(details: JsonObject) {
  const [input, output, total] = [details.input, details.output, details.total].map(asCount);
  if (input === undefined && output === undefined) return readProviderUsage(details);
  const overlaps = total === (input ?? 0) + (output ?? 0);
  const withDetails = (side: 'input' | 'output', rest: number | undefined) =>
    rest === undefined || overlaps
      ? rest
      : Object.entries(details).reduce(
          (sum, [key, count]) => sum + (key.includes(side) ? (asCount(count) ?? 0) : 0),
          0,
        );
  const counts = readCounts(details);
  return toUsage({
    input: withDetails('input', input),
    output: withDetails('output', output),
    cached: counts.cached ?? asCount(details.input_cache_read),
    cacheWrite: counts.cacheWrite ?? asCount(details.input_cache_creation),
    reasoning: counts.reasoning ?? asCount(details.output_reasoning),
    total,
  });
}

/** If an observation came to Langfuse from another instrumentation, its export keeps that span in the metadata. */
export function originalSpan(span: Span): Span | undefined {
  const metadata = asObject(span.attributes['langfuse.observation.metadata']);
  if (!metadata.attributes) return undefined;
  const scope = { ...span.scope, name: asText(asObject(metadata.scope).name) ?? span.scope.name };
  return { ...span, scope, attributes: asObject(metadata.attributes) };
}

export const langfuse: Dialect = {
  name: 'langfuse',
  missingContentFix:
    'Set input and output on the generation, and check the mask option of the span processor.',
  sessionKeys: ['langfuse.session.id'],
  userKeys: ['langfuse.user.id'],

  readSpan(span) {
    const field = (name: string) => span.attributes[`langfuse.observation.${name}`];
    const type = asText(span.attributes['langfuse.observation.type'])?.toLowerCase();
    if (type === undefined) return null;
    const model = asText(field('model.name'));
    const kind = KINDS.get(type) ?? 'other';
    const input = unquote(field('input') ?? span.attributes['langfuse.trace.input']);
    const output = unquote(field('output') ?? span.attributes['langfuse.trace.output']);
    const result = kind === 'tool' ? unwrapToolMessage(output) : { output };
    return {
      kind,
      name: span.name.replace(TOOL_SPAN_PREFIX, ''),
      ...(kind === 'model' ? readLangChainInput(input) : { input }),
      ...result,
      parameters: readParameters(asObject(field('model.parameters'))),
      responseModel: model,
      usage: readUsage(asObject(field('usage_details'))),
      cost: asNumber(asObject(field('cost_details')).total),
      firstTokenMs: msUntil(span, unquote(field('completion_start_time'))),
      ...(field('level') === 'ERROR' && { error: asText(field('status_message')) ?? 'Failed' }),
    };
  },
};
