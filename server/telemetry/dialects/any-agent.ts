import { asList, asObject, asText, parseIfJson, type MaybeJson } from '../content/values.js';
import type { Dialect } from './dialect.js';

function readReply(raw: MaybeJson): MaybeJson {
  if (raw === undefined) return undefined;
  const calls = asList(parseIfJson(raw)).map(asObject);
  if (calls.length === 0 || !calls.every((call) => asText(call['tool.name'])))
    return { role: 'assistant', content: raw };
  const requests = calls.map((call) => ({
    name: call['tool.name'] ?? null,
    args: call['tool.args'] ?? null,
  }));
  return { role: 'assistant', tool_calls: requests };
}

/** any-agent wraps several Python frameworks. Only the first call of a run records its input. */
export const anyAgent: Dialect = {
  name: 'any-agent',
  missingContentFix: "Keep any-agent's default callbacks, which record the messages.",

  readSpan({ attributes }) {
    const operation = attributes['gen_ai.operation.name'];
    const output = attributes['gen_ai.output'];
    if (operation === 'call_llm') return { kind: 'model', output: readReply(output) };
    const input = attributes['gen_ai.tool.args'];
    return operation === 'execute_tool' && (input ?? output) !== undefined
      ? { kind: 'tool', input, output }
      : null;
  },
};
