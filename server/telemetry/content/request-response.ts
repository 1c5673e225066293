import type { Message, ModelParameters, ToolDefinition } from '../../../src/lib/protocol/conversation.js';
import { isJsonObject } from '../../../src/lib/domain/json.js';
import type { Json, JsonObject } from '../../../src/lib/protocol/json.js';
import { readArguments } from './arguments.js';
import { isMessage, isToolCallList, readMessages, type ReadMessage } from './messages.js';
import { splitFlattened } from './role-lines.js';
import { readParameters, readSystemPrompt, readToolDefinitions } from './setup.js';
import {
  asList,
  asObject,
  asText,
  firstOf,
  isCutJson,
  parseIfJson,
  toText,
  type MaybeJson,
} from './values.js';

export interface ParsedRequest {
  messages: ReadMessage[];
  /** The messages were recorded as one text, and split again. */
  isSplit?: boolean;
  systemPrompt?: string | null;
  tools?: ToolDefinition[];
  parameters?: ModelParameters;
  model?: string;
  /** The recorded JSON is truncated, so nothing could be read from it. */
  isCut?: boolean;
  /** The value holds no messages. It is an application's own data, and is shown as text. */
  isOpaque?: boolean;
}

export interface ParsedResponse {
  messages: Message[];
  model?: string;
  isOpaque?: boolean;
}

export const SYSTEM_KEYS = ['system', 'instructions', 'system_instruction', 'systemInstruction'];

export const isMessageList = (value: MaybeJson): boolean =>
  asList(value).some((item) => asList(item).some(isMessage));
const textMessage = (role: Message['role'], value: Json): Message[] =>
  value === '' ? [] : [{ role, parts: [{ type: 'text', text: toText(value) }] }];

/** Finds the message history in the request body of any provider. */
export function historyIn(body: JsonObject): MaybeJson {
  const history = body.messages ?? body.contents ?? body.input ?? body.prompt;
  return typeof history === 'string' || isMessageList(history) ? history : undefined;
}

/** Parses a model's input: a list of messages, a provider's whole request, or plain text. */
export function readRequest(raw: MaybeJson): ParsedRequest {
  if (raw == null) return { messages: [] };
  const value = parseIfJson(raw);
  if (isCutJson(value)) return { messages: [], isCut: true };
  if (typeof value === 'string') {
    const split = splitFlattened(value);
    return split ? { messages: split, isSplit: true } : { messages: textMessage('user', value) };
  }
  if (isMessageList(value)) return { messages: readMessages(value) };
  if (Object.keys(value ?? {}).length === 0 && typeof value === 'object') return { messages: [] };

  const body = asObject(value);
  const history = historyIn(body);
  if (history === undefined) {
    const [first] = asList(body.args);
    const argument = typeof first === 'string' || isMessageList(first) ? first : readArguments(body);
    const request = argument === body ? undefined : readRequest(argument);
    return request && !request.isOpaque ? request : { messages: textMessage('user', raw), isOpaque: true };
  }
  const settings = { ...body, ...asObject(body.config ?? body.generationConfig) };
  return {
    messages: typeof history === 'string' ? textMessage('user', history) : readMessages(history),
    systemPrompt: firstOf(settings, SYSTEM_KEYS, (prompt) => readSystemPrompt(prompt) ?? undefined),
    tools: readToolDefinitions(settings.tools ?? settings.functions),
    parameters: readParameters(settings),
    model: asText(body.model),
  };
}

/** Finds the reply in the response body of any provider. If there are several choices, it takes the first. */
export function replyIn(body: JsonObject): MaybeJson {
  const choice = asObject(asList(body.choices ?? body.candidates ?? body.generations).flat()[0]);
  const reply = [
    choice.message,
    choice.content,
    body.output,
    body.message,
    body.content,
    body.messages,
    body,
  ].find(isMessageList);
  return reply ?? (typeof choice.text === 'string' ? { role: 'assistant', content: choice.text } : undefined);
}

/** Parses a model's output: messages, a provider's whole response, or plain text. */
export function readResponse(raw: MaybeJson, keepDetails = false): ParsedResponse {
  if (raw == null) return { messages: [] };
  const value = parseIfJson(raw);
  if (typeof value === 'string') return { messages: textMessage('assistant', value) };
  if (Array.isArray(value) && (value.length === 0 || isMessageList(value))) {
    return { messages: readMessages(value, 'assistant', keepDetails) };
  }
  const calls = isToolCallList(value) ? { role: 'assistant', tool_calls: value } : undefined;
  const reply = isJsonObject(value) ? replyIn(value) : calls;
  if (reply === undefined) return { messages: textMessage('assistant', raw), isOpaque: true };
  const body = asObject(value);
  return {
    messages: readMessages(reply, 'assistant', keepDetails),
    model: asText(body.model),
  };
}

const USER_PREFIX = '{"role":"user"';
const ASSISTANT_PREFIX = '{"role":"assistant"';

/**
 * A faster `readRequest` that cuts the old part of the history out of the JSON text before parsing. It keeps
 * the system messages, the last assistant message with all that follows it, and the user message before that.
 * The cut is safe because quotes inside strings are escaped, so the prefixes only match real objects. A cut
 * between objects at different depths does not parse, and then the whole text is read.
 */
export function readRecentRequest(raw: MaybeJson): ParsedRequest {
  if (typeof raw !== 'string') return readRequest(raw);
  const lastReply = raw.lastIndexOf(ASSISTANT_PREFIX);
  const question = raw.lastIndexOf(USER_PREFIX, lastReply);
  if (lastReply === -1 || question === -1) return readRequest(raw);
  const previousReply = raw.lastIndexOf(ASSISTANT_PREFIX, question);
  const request = readRequest(
    raw.slice(0, raw.indexOf(USER_PREFIX)) +
      raw.slice(raw.indexOf(USER_PREFIX, previousReply), raw.indexOf(ASSISTANT_PREFIX, question)) +
      raw.slice(lastReply),
  );
  const firstMessage = request.messages.find((message) => message.role !== 'system');
  return firstMessage?.role === 'user' && !request.isOpaque ? request : readRequest(raw);
}
