import { isJsonObject } from '../../../src/lib/domain/json.js';
import type { Json } from '../../../src/lib/protocol/json.js';
import type { Attributes, Span } from '../../../src/lib/protocol/records.js';
import { readArguments } from '../content/arguments.js';
import { unflatten } from '../content/unflatten.js';
import { isMessage } from '../content/messages.js';
import { toUsage } from '../content/usage.js';
import { asList, asObject, asText, parseIfJson, unquote, type MaybeJson } from '../content/values.js';
import type { Dialect, RecordKind, ParsedRecord } from './dialect.js';
import { readGenAiCounts } from './genai.js';

const WRAPPERS = new Map<string, RecordKind>([
  ['workflow', 'chain'],
  ['task', 'chain'],
  ['agent', 'agent'],
  ['tool', 'tool'],
]);
const REQUEST_TYPES = new Map<string, RecordKind>([
  ['chat', 'model'],
  ['completion', 'model'],
  ['embedding', 'embedding'],
]);

/** Content that was not a string arrives as JSON: a list of parts, or `null` beside tool calls. */
function readContent(role: MaybeJson, content: MaybeJson): Json {
  if (role === 'assistant' && content === 'null') return null;
  const parts = parseIfJson(content);
  const isParts = Array.isArray(parts) && parts.length > 0 && parts.every((part) => asObject(part).type);
  return (isParts && role !== 'tool' ? parts : content) ?? null;
}

function readFlattened(attributes: Attributes, prefix: string): Json[] | undefined {
  return unflatten(attributes, prefix)
    ?.filter(isJsonObject)
    .map((message) => ({
      role: prefix.endsWith('completion') ? 'assistant' : 'user',
      ...message,
      content: readContent(message.role, message.content),
    }));
}

const QUOTED_LIST = '[{"role":"user","parts":[{"type":"text","content":"[{';

/** For the Responses API, OpenLLMetry records the whole list of input items as the text of one message. */
function readQuotedItems(raw: MaybeJson): MaybeJson {
  if (typeof raw !== 'string' || !raw.startsWith(QUOTED_LIST)) return undefined;
  const [message, ...others] = asList(parseIfJson(raw));
  const items = parseIfJson(asObject(asList(asObject(message).parts)[0]).content);
  return others.length === 0 && Array.isArray(items) && items.some(isMessage) ? items : undefined;
}

function readModelCall({ attributes, scope, dropped_attributes_count }: Span): ParsedRecord {
  const output = readFlattened(attributes, 'gen_ai.completion')?.slice(0, 1);
  // A flattened history that was cut ends in an old message, which would pass for a new one.
  const mayBeCut = dropped_attributes_count > 0 && output === undefined;
  const excludesCache = scope.name === '@traceloop/instrumentation-anthropic';
  return {
    kind: REQUEST_TYPES.get(asText(attributes['llm.request.type']) ?? ''),
    input: mayBeCut
      ? undefined
      : (readFlattened(attributes, 'gen_ai.prompt') ?? readQuotedItems(attributes['gen_ai.input.messages'])),
    output,
    tools: unflatten(attributes, 'llm.request.functions'),
    usage: toUsage(readGenAiCounts(attributes), { cache: excludesCache }),
  };
}

export const openLlmetry: Dialect = {
  name: 'openllmetry',
  missingContentFix: 'Set TRACELOOP_TRACE_CONTENT=true, and leave traceContent on.',
  sessionKeys: ['session_id', 'sessionId', 'conversation_id', 'thread_id', 'chat_id'].map(
    (key) => `traceloop.association.properties.${key}`,
  ),
  userKeys: ['traceloop.association.properties.user_id', 'traceloop.association.properties.userId'],

  readSpan(span) {
    const { attributes } = span;
    const wrapper = WRAPPERS.get(asText(attributes['traceloop.span.kind']) ?? '');
    if (wrapper) {
      return {
        kind: wrapper,
        name: asText(attributes['traceloop.entity.name']),
        input: readArguments(attributes['traceloop.entity.input']),
        output: unquote(attributes['traceloop.entity.output']),
      };
    }
    const isFlattened = 'gen_ai.prompt.0.content' in attributes || 'gen_ai.completion.0.role' in attributes;
    const isOpenLlmetry =
      isFlattened || 'llm.request.type' in attributes || span.scope.name.startsWith('@traceloop/');
    return isOpenLlmetry ? readModelCall(span) : null;
  },
};
