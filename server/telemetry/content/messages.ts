import type { Message, Part } from '../../../src/lib/protocol/conversation.js';
import { isJsonObject } from '../../../src/lib/domain/json.js';
import type { Json, JsonObject } from '../../../src/lib/protocol/json.js';
import type { RequestMessage } from '../../../src/lib/protocol/request.js';
import { readParts, readToolCall, readToolResult } from './parts.js';
import { addMessageDetails, withReplayDetails } from './replay-details.js';
import { asId, asList, asObject, asText, parseIfJson, valueAt, type MaybeJson } from './values.js';

type Role = Message['role'];

/** A message whose recorded role is unknown has the fallback role, and remembers its own. */
export type ReadMessage = Message & { unknownRole?: string };

const ROLES = new Map<string, Role>([
  ['system', 'system'],
  ['developer', 'system'],
  ['user', 'user'],
  ['human', 'user'],
  ['customer', 'user'],
  ['assistant', 'assistant'],
  ['ai', 'assistant'],
  ['model', 'assistant'],
  ['bot', 'assistant'],
  ['chatbot', 'assistant'],
  ['tool-call', 'assistant'],
  ['tool', 'tool'],
  ['function', 'tool'],
  ['ipython', 'tool'],
]);

/** Item types that the Responses API lists beside messages, with no role. */
const BARE_ITEM = /^(?:reasoning|\w+_call|\w+_call_output)$/;

/** LangChain serialises a message as the call to its constructor. */
export function unwrapLangChain(item: JsonObject): JsonObject {
  if (item.lc === undefined || !isJsonObject(item.kwargs)) {
    return isJsonObject(item.data) && ROLES.has(asText(item.type) ?? '') ? { ...item, ...item.data } : item;
  }
  const className = asText(asList(item.id).at(-1)) ?? '';
  let fields = item.kwargs;
  // For tracing, LangChain rewrites a user's files as nameless images. The original is in `lc_kwargs`.
  while (className === 'HumanMessage' && Array.isArray(valueAt(fields, ['lc_kwargs', 'content'])))
    fields = asObject(fields.lc_kwargs);
  return { role: className.replace(/Message(?:Chunk)?$/, ''), ...fields };
}

export const roleOf = (item: JsonObject): Role | undefined =>
  ROLES.get((asText(item.role) ?? asText(item.type) ?? '').trim().toLowerCase());
export const isBareItem = (item: JsonObject): boolean =>
  item.role === undefined && BARE_ITEM.test(asText(item.type) ?? '');

/** Whether a value is a message, as opposed to an application's own data. */
export function isMessage(value: MaybeJson): boolean {
  if (!isJsonObject(value)) return false;
  const item = unwrapLangChain(value);
  if (isBareItem(item) || Array.isArray(item.tool_calls)) return true;
  const hasBody = 'content' in item || 'parts' in item || 'tool_calls' in item || 'function_call' in item;
  return hasBody && (roleOf(item) !== undefined || typeof item.role === 'string');
}

/** LangChain's tools return a message. This takes the result, the call's id and any failure out of it. */
export function unwrapToolMessage(raw: MaybeJson): {
  output: MaybeJson;
  toolCallId?: string;
  error?: string;
} {
  const result = asObject(raw);
  const wrapped = [result.output, result].find(isMessage);
  const message = isJsonObject(wrapped) ? unwrapLangChain(wrapped) : {};
  if (message.tool_call_id === undefined) return { output: raw };
  return {
    output: message.content ?? raw,
    toolCallId: asId(message.tool_call_id),
    error: message.status === 'error' ? asText(message.content) : undefined,
  };
}

/** Whether a value is a list of tool calls, as OpenAI or the AI SDK writes them. */
export function isToolCallList(value: MaybeJson): value is Json[] {
  const isCall = ({ id, function: inner, toolCallId, toolName, input, args }: JsonObject) =>
    (id && asObject(inner).name && 'arguments' in asObject(inner)) ||
    (toolCallId && toolName && (input ?? args));
  return (
    Array.isArray(value) && value.length > 0 && value.every((item) => isJsonObject(item) && isCall(item))
  );
}

/** Koog writes a reply's tool calls as the text of a message, whose role is at times `tool`. */
function callsInText({ content, tool_call_id }: JsonObject): Json[] | undefined {
  if (
    typeof content !== 'string' ||
    tool_call_id ||
    !content.startsWith('[{') ||
    !content.includes('"arguments"')
  )
    return undefined;
  const calls = parseIfJson(content);
  return isToolCallList(calls) ? calls : undefined;
}

/** The calls beside a message's content. LangChain may keep them only as the provider sent them. */
function callsOf(item: JsonObject): Json[] {
  const calls = asList(parseIfJson(item.tool_calls ?? item.toolCalls ?? item.function_call));
  if (calls.length > 0 || !item.additional_kwargs) return calls;
  const sent = asObject(item.additional_kwargs);
  return asList(sent.tool_calls ?? sent.function_call);
}

/** The role of a message that names none or an unknown one, where its other fields give it away. */
const impliedRole = (item: JsonObject): Role | undefined =>
  item.role && item.tool_call_id ? 'tool' : asList(item.tool_calls).length > 0 ? 'assistant' : undefined;

function partsOf(item: JsonObject, role: Role, keepDetails: boolean): Part[] {
  const parts = readParts(item.parts ?? item.content, keepDetails);
  if (role === 'tool' && !parts.some((part) => part.type === 'tool_result')) {
    return [readToolResult({ ...item, content: item.parts ?? item.content ?? null }, keepDetails)];
  }
  if (role !== 'assistant') return parts;

  const reasoning = asText(item.reasoning_content) ?? asText(item.reasoning);
  if (reasoning) parts.unshift({ type: 'reasoning', text: reasoning });
  // LangChain lists a call both in the content and beside it.
  const calls = parts.some((part) => part.type === 'tool_call') ? [] : callsOf(item);
  const requests = calls.map(asObject).flatMap((call): Part[] => {
    const request = [readToolCall(call, keepDetails)];
    return keepDetails ? withReplayDetails(request, call) : request;
  });
  return [...parts, ...readParts(asText(item.refusal)), ...requests];
}

/** Some APIs put tool results in a user or assistant message. This moves them into `tool` messages. */
function splitOffResults(role: Role, parts: Part[]): Message[] {
  if (parts.length === 0) return [{ role, parts }];
  const messages: Message[] = [];
  for (const part of parts) {
    const partRole = part.type === 'tool_result' ? 'tool' : role;
    const last = messages.at(-1);
    if (last?.role === partRole) last.parts.push(part);
    else messages.push({ role: partRole, parts: [part] });
  }
  return messages;
}

function readItem(value: Json, fallbackRole: Role, keepDetails: boolean): Message[] {
  if (!isJsonObject(value)) return splitOffResults(fallbackRole, readParts(value, keepDetails));
  if (isBareItem(value)) return splitOffResults('assistant', readParts(value, keepDetails));
  const item = unwrapLangChain(value);
  const known = roleOf(item) ?? impliedRole(item);
  const role = known ?? fallbackRole;
  const calls = role === 'user' ? undefined : callsInText(item);
  if (calls) return readItem({ role: 'assistant', tool_calls: calls }, role, keepDetails);
  const hasContent = 'parts' in item || (item.type === undefined && 'content' in item);
  const isPart = item.role === undefined && !hasContent && !isMessage(item);
  const messages: ReadMessage[] = splitOffResults(
    role,
    isPart ? readParts(item, keepDetails) : partsOf(item, role, keepDetails),
  );
  if (keepDetails && !isPart) addMessageDetails(messages, item);
  const unknownRole = known || keepDetails || role !== 'user' ? undefined : asText(item.role);
  if (unknownRole) for (const message of messages) message.unknownRole = unknownRole;
  return messages;
}

/** LangChain puts a call's messages in a list of lists. */
export function itemsOf(value: MaybeJson): Json[] {
  const items = asList(parseIfJson(value));
  return Array.isArray(items[0]) ? items.flat() : items;
}

/**
 * Parses a list of messages in the format of OpenAI (chat or Responses), Anthropic, Gemini, LangChain, the AI
 * SDK, the GenAI conventions or Lockstep itself. Items without a role get `fallbackRole`. With `keepDetails`,
 * messages keep the details that a replay needs.
 */
export function readMessages(
  value: MaybeJson,
  fallbackRole: Role = 'user',
  keepDetails = false,
): RequestMessage[] {
  const messages: Message[] = [];
  let followsBareItem = false;
  for (const item of itemsOf(value)) {
    const isBare = isJsonObject(item) && isBareItem(item);
    for (const message of readItem(item, fallbackRole, keepDetails)) {
      const last = messages.at(-1);
      const isSameReply = (isBare || followsBareItem) && message.role === 'assistant';
      if (isSameReply && last?.role === 'assistant') last.parts = last.parts.concat(message.parts);
      else messages.push(message);
    }
    followsBareItem = isBare;
  }
  return messages;
}
