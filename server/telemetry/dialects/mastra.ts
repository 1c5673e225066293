import type { Message, Part } from '../../../src/lib/protocol/conversation.js';
import { textOf } from '../content/parts.js';
import { asList, asObject, asText, type MaybeJson } from '../content/values.js';
import { msUntil, type Dialect } from './dialect.js';

const PLACEHOLDER = /\[tool(?:-call|-result|-error)?: [^\]\n]*\]/g;

/** Mastra keeps the first 50 items of a list, so a long history ends in an old message and this marker. */
const CUT_LIST = /"\[…\d+ more items\]"\]\}?$/;
const isCut = (raw: MaybeJson) => typeof raw === 'string' && CUT_LIST.test(raw.slice(-40));

function withoutPlaceholders(part: Part): Part[] {
  if (part.type === 'tool_result') {
    return typeof part.output === 'string' && !part.output.replace(PLACEHOLDER, '').trim() ? [] : [part];
  }
  if (part.type !== 'text') return [part];
  const text = part.text.replace(PLACEHOLDER, '').trim();
  return text ? [{ type: 'text', text }] : [];
}

/**
 * Mastra writes `[tool: name]` in place of tool calls and results. This removes those placeholders but keeps
 * their messages, which show that the turn is continuing.
 */
const cleanHistory = (messages: Message[]): Message[] =>
  messages.map(({ role, parts }) => ({
    role,
    parts: role === 'assistant' || role === 'tool' ? parts.flatMap(withoutPlaceholders) : parts,
  }));

function readOutput(raw: MaybeJson): MaybeJson {
  const output = asObject(raw);
  if (output.text === undefined) return raw;
  const reasoning = textOf(
    asList(output.reasoning).map((part) => ({ type: 'text', text: asText(asObject(part).text) ?? '' })),
  );
  return { role: 'assistant', content: output.text, tool_calls: output.toolCalls ?? null, reasoning };
}

export const mastra: Dialect = {
  name: 'mastra',
  missingContentFix: 'Turn off hideInput and hideOutput in the tracing options.',
  truncationFix: 'Raise serializationOptions.maxArrayLength (50 by default) in the observability config.',
  userKeys: ['mastra.metadata.resourceId', 'mastra.metadata.userId'],
  cleanHistory,

  readSpan(span) {
    const type = asText(span.attributes['mastra.span.type']);
    if (type === undefined) return null;
    const raw = span.attributes[`mastra.${type}.input`];
    const input = isCut(raw) ? undefined : raw;
    const output = readOutput(span.attributes[`mastra.${type}.output`]);
    switch (type) {
      case 'agent_run':
        return { kind: 'agent', input, output };
      case 'model_generation':
        // Older versions have no inference span, and this one is the model call.
        return {
          kind: span.attributes['gen_ai.operation.name'] === 'chat' ? 'model' : 'step',
          input,
          cleanedBy: mastra.name,
        };
      case 'model_step':
        return { kind: 'step', output };
      case 'model_inference':
        return {
          cleanedBy: mastra.name,
          firstTokenMs: msUntil(span, span.attributes['mastra.completion_start_time']),
          ...(isCut(span.attributes['gen_ai.input.messages']) && { input: [], isCut: true }),
        };
      default:
        return {};
    }
  },
};
