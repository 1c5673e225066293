import type { Message, Part } from '../../../src/lib/protocol/conversation.js';
import { isJsonObject } from '../../../src/lib/domain/json.js';
import type { Json } from '../../../src/lib/protocol/json.js';
import type { Attributes } from '../../../src/lib/protocol/records.js';
import { readResponse } from '../content/request-response.js';
import { readCounts, toUsage } from '../content/usage.js';
import {
  asCount,
  asId,
  asList,
  asNumber,
  asText,
  parseIfJson,
  unquote,
  type MaybeJson,
} from '../content/values.js';
import { eventName, type Dialect, type RecordKind, type ParsedRecord } from './dialect.js';

const KINDS = new Map<string, RecordKind>([
  ['llm_call', 'model'],
  ['tool_call', 'tool'],
  ['agent_call', 'agent'],
  ['user_prompt', 'chain'],
  ['system_prompt', 'other'],
  ['schedule_tool_calls', 'other'],
]);

const isContext = (part: Part) =>
  part.type === 'text' && part.text.trimStart().startsWith('<session_context>');

const cleanHistory = (messages: Message[]): Message[] =>
  messages
    .map((message) => ({ ...message, parts: message.parts.filter((part) => !isContext(part)) }))
    .filter((message) => message.role !== 'user' || message.parts.length > 0);

/** Gemini CLI records a streamed reply as one entry per chunk. This joins them into one message. */
function joinChunks(raw: MaybeJson): MaybeJson {
  const chunks = asList(parseIfJson(raw));
  if (chunks.length === 0 || !chunks.every(isJsonObject)) return raw;
  const parts: Part[] = [];
  const replies = chunks.map((chunk) => readResponse(chunk)).filter((reply) => !reply.isOpaque);
  for (const part of replies.flatMap((reply) => reply.messages).flatMap((message) => message.parts)) {
    const last = parts.at(-1);
    if (last && 'text' in last && 'text' in part && last.type === part.type) last.text += part.text;
    else parts.push(part);
  }
  return replies.length > 0 ? { role: 'assistant', parts: parts as Json[] } : raw;
}

function readUsage(attributes: Attributes) {
  const input = asCount(attributes.input_token_count);
  const output = asCount(attributes.output_token_count);
  return toUsage({ ...readCounts(attributes), input, output });
}

/** The events of Gemini CLI, which Qwen Code inherited under its own prefix. */
export function readCliEvent(event: string, attributes: Attributes): ParsedRecord | null {
  const durationMs = asNumber(attributes.duration_ms);
  const model = asText(attributes.model);
  const error = asText(attributes.error) ?? asText(attributes['error.message']);
  switch (event) {
    case 'user_prompt':
      return { kind: 'prompt', input: attributes.prompt };
    case 'api_response':
      return {
        kind: 'model',
        model,
        durationMs,
        output: joinChunks(attributes.response_text),
        usage: readUsage(attributes),
      };
    case 'api_error':
      return { kind: 'model', model, durationMs, error: error ?? 'The request failed' };
    case 'tool_call':
      return {
        kind: 'tool',
        name: asText(attributes.function_name),
        toolCallId: asId(attributes.call_id),
        input: attributes.function_args,
        error: String(attributes.success) === 'false' ? (error ?? 'The tool failed') : undefined,
        durationMs,
      };
    default:
      return null;
  }
}

const PREFIX = 'gemini_cli.';

export const geminiCli: Dialect = {
  name: 'gemini-cli',
  missingContentFix: 'Set telemetry.logPrompts and telemetry.traces to true in .gemini/settings.json.',
  cleanHistory,

  readSpan({ name, attributes }) {
    const operation = asText(attributes['gen_ai.operation.name']) ?? (name === 'llm_call' ? name : '');
    const kind = KINDS.get(operation);
    if (kind === undefined) return null;
    const system = unquote(attributes['gen_ai.system_instructions']);
    return kind === 'model'
      ? { kind, cleanedBy: geminiCli.name, system, output: joinChunks(attributes['gen_ai.output.messages']) }
      : { kind, cleanedBy: geminiCli.name, system };
  },

  readEvent(log) {
    const name = eventName(log);
    return name.startsWith(PREFIX) ? readCliEvent(name.slice(PREFIX.length), log.attributes) : null;
  },
};
