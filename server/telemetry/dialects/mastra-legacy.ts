import type { Json } from '../../../src/lib/protocol/json.js';
import type { Span } from '../../../src/lib/protocol/records.js';
import { parameterReader } from '../content/setup.js';
import { countReader, readProviderUsage, toUsage } from '../content/usage.js';
import { asId, asList, asObject, asText, unquote, type MaybeJson } from '../content/values.js';
import type { Dialect, ParsedRecord } from './dialect.js';

const readCounts = countReader('stream.usage.');
const readParameters = parameterReader('stream.settings.');

const AGENT_METHOD = /^agent\.(?:stream|generate)(?:VNext|Legacy)?$/;

/** Mastra traces an agent's methods, with their arguments and result. */
function readAgentMethod({ name, attributes }: Span): ParsedRecord {
  const result = asObject(attributes[`${name}.result`]);
  const payloads = (list: MaybeJson) => asList(list).map((item) => asObject(asObject(item).payload ?? item));
  const output: Json[] = [
    { role: 'assistant', tool_calls: payloads(result.toolCalls) },
    ...payloads(result.toolResults).map((payload) => ({
      role: 'tool',
      content: [{ ...payload, type: 'tool-result' }],
    })),
    { role: 'assistant', content: result.text ?? null },
  ];
  return {
    kind: 'agent',
    name: asText(attributes.componentName),
    input: unquote(attributes[`${name}.argument.0`]),
    output,
    usage: readProviderUsage(result.totalUsage ?? result.usage),
    usageCovers: 'whole run',
  };
}

/**
 * Mastra's `telemetry` setting, before 1.0. One span covers all the model calls of a run, but has the token counts
 * of only the last. The `doStream` span beside it ends with the first, and is not used.
 */
export const mastraLegacy: Dialect = {
  name: 'mastra-legacy',
  missingContentFix: 'Leave recordInputs and recordOutputs on in the telemetry settings of the call.',

  readSpan(span) {
    const { name, attributes } = span;
    if (AGENT_METHOD.test(name) && `${name}.argument.0` in attributes) return readAgentMethod(span);
    if (!name.startsWith('mastra.')) return null;
    const field = (key: string) => attributes[`stream.${key}`];
    if (name === 'mastra.stream.toolCall') {
      return {
        kind: 'tool',
        name: asText(field('toolCall.toolName')),
        toolCallId: asId(field('toolCall.toolCallId')),
        input: field('toolCall.args'),
        output: unquote(field('toolCall.result')),
      };
    }
    if (name.endsWith('.aisdk.doStream')) return { kind: 'other' };
    if (name !== 'mastra.stream' && name !== 'mastra.generate') return null;
    return {
      kind: 'agent',
      name: asText(attributes.componentName),
      input: field('prompt.messages'),
      output: { role: 'assistant', content: field('response.text') ?? null },
      parameters: readParameters(attributes),
      model: asText(attributes['aisdk.model.id']),
      provider: asText(attributes['aisdk.model.provider']),
      usage: toUsage(readCounts(attributes)),
    };
  },
};
