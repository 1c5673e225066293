import { parameterReader } from '../content/setup.js';
import { countReader, toUsage } from '../content/usage.js';
import { asId, asText, unquote } from '../content/values.js';
import type { Dialect } from './dialect.js';

const readCounts = countReader('stream.usage.');
const readParameters = parameterReader('stream.settings.');

/**
 * Mastra's `telemetry` setting, before 1.0. One span covers all the model calls of a run. The `doStream` span beside
 * it ends with the first of them, so its counts are not used.
 */
export const mastraLegacy: Dialect = {
  name: 'mastra-legacy',
  missingContentFix: 'Leave recordInputs and recordOutputs on in the telemetry settings of the call.',

  readSpan({ name, attributes }) {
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
      input: field('prompt.messages'),
      output: { role: 'assistant', content: field('response.text') ?? null },
      parameters: readParameters(attributes),
      model: asText(attributes['aisdk.model.id']),
      provider: asText(attributes['aisdk.model.provider']),
      usage: toUsage(readCounts(attributes)),
    };
  },
};
