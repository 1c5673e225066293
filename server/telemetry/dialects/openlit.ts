import { asList, asText, parseIfJson } from '../content/values.js';
import type { Dialect } from './dialect.js';

/** OpenLIT follows the GenAI conventions, but puts a reply's tool calls on its span as lists joined by commas. */
export const openLit: Dialect = {
  name: 'openlit',
  missingContentFix: 'Leave capture_message_content on in openlit.init.',

  readSpan({ scope, attributes }) {
    if (!scope.name.startsWith('openlit') || attributes['gen_ai.operation.name'] !== 'chat') return null;
    const list = (key: string) => asText(attributes[key])?.split(', ') ?? [];
    const names = list('gen_ai.tool.name');
    if (names.length === 0 || 'gen_ai.output.messages' in attributes) return {};
    const ids = list('gen_ai.tool.call.id');
    const inputs = asList(parseIfJson(`[${asText(attributes['gen_ai.tool.args']) ?? ''}]`));
    const calls = names.map((name, at) => ({ name, id: ids[at] ?? null, arguments: inputs[at] ?? null }));
    return {
      output: { role: 'assistant', content: attributes['gen_ai.completion'] ?? null, tool_calls: calls },
    };
  },
};
