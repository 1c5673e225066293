import type { Message } from '../../../src/lib/protocol/conversation.js';
import type { Json } from '../../../src/lib/protocol/json.js';
import type { Attributes } from '../../../src/lib/protocol/records.js';
import { readProviderUsage } from '../content/usage.js';
import { asList, asObject, asText, parseIfJson, type MaybeJson } from '../content/values.js';
import type { Dialect, ParsedRecord } from './dialect.js';

/** ADK writes `{}` where content is switched off. */
const content = (raw: MaybeJson) => (raw === '{}' ? undefined : raw);

/** After a transfer, ADK inserts the other agent's work as a user message. It must not start a turn. */
const cleanHistory = (messages: Message[]): Message[] =>
  messages.map((message) => {
    const [first] = message.parts;
    const isTransferContext =
      message.role === 'user' && first?.type === 'text' && first.text === 'For context:';
    return isTransferContext ? { role: 'tool', parts: [] } : message;
  });

/**
 * Where the model gives a call no id, ADK makes one from the tool's name and the part's place in its message. A call
 * and its result then differ, and two calls can agree, so only the name is kept.
 */
function withoutMadeUpIds(raw: MaybeJson): MaybeJson {
  const messages = parseIfJson(raw);
  if (!Array.isArray(messages)) return raw;
  const called = new Set<Json | undefined>();
  const withoutId = (value: Json, place: number): Json => {
    const part = asObject(value);
    if (part.type === 'tool_call') called.add(part.name);
    const [, name, number] = /^(.+)_(\d+)$/.exec(asText(part.id) ?? '') ?? [];
    return name && called.has(name) && Number(number) === place ? { ...part, id: null, name } : value;
  };
  return messages
    .map(asObject)
    .map((message) => ({ ...message, parts: asList(message.parts).map(withoutId) }));
}

function readConventions(attributes: Attributes): ParsedRecord | null {
  if (attributes['gen_ai.operation.name'] !== 'generate_content') return null;
  const [input, output] = ['input', 'output'].map((side) =>
    withoutMadeUpIds(attributes[`gen_ai.${side}.messages`]),
  );
  return { kind: 'model', input, output, cleanedBy: googleAdk.name };
}

export const googleAdk: Dialect = {
  name: 'google-adk',
  missingContentFix:
    'Set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY, or for older releases ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS=true.',
  sessionKeys: ['gcp.vertex.agent.session_id'],
  userKeys: ['kagent.user_id'],
  cleanHistory,

  readSpan({ attributes, scope }) {
    const args = attributes['gcp.vertex.agent.tool_call_args'];
    if (args !== undefined) {
      if (attributes['gen_ai.tool.name'] === '(merged tools)') return null;
      return { kind: 'tool', input: args, output: content(attributes['gcp.vertex.agent.tool_response']) };
    }
    const request = attributes['gcp.vertex.agent.llm_request'];
    if (request === undefined) return scope.name === 'gcp.vertex.agent' ? readConventions(attributes) : null;
    const output = content(attributes['gcp.vertex.agent.llm_response']);
    const usage = readProviderUsage(asObject(output).usage_metadata);
    return { kind: 'model', input: content(request), output, usage, cleanedBy: googleAdk.name };
  },
};
