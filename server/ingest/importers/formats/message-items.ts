import { isJsonObject, stringifyJson } from '../../../../src/lib/domain/json.js';
import type { Json, JsonObject } from '../../../../src/lib/protocol/json.js';
import {
  isBareItem,
  isMessage,
  readMessages,
  roleOf,
  unwrapLangChain,
} from '../../../telemetry/content/messages.js';
import { asList } from '../../../telemetry/content/values.js';
import { quote } from '../../otlp/decode/collector.js';
import { textOf } from '../../otlp/decode/json-values.js';
import type { Reading } from '../reading.js';
import { modelOf, usageOf } from './conversation-attributes.js';
import type { Entry } from './conversation-spans.js';
import { keyOf, looseField, looseName, objectsIn, structured, type Field } from './fields.js';
import { NAMES } from './names.js';
import { fromPydanticAi, isPydanticAiMessage } from './pydantic-ai.js';
import { endOf, startOf } from './times.js';

/** What data sets and help desks call each role. */
const ROLE_NAMES = {
  user: 'user human customer client visitor prompter enduser caller',
  assistant: 'assistant ai gpt chatgpt bot chatbot agent bing bard claude llm',
  system: 'system',
  tool: 'tool observation functionresponse functionresult toolresponse toolresult ipython',
  call: 'functioncall toolcall',
};
const ROLES = new Map(
  Object.entries(ROLE_NAMES).flatMap(([role, names]) =>
    names.split(' ').map((name) => [name, role] as const),
  ),
);

const isShareGptMessage = (item: JsonObject) => 'from' in item && 'value' in item;

/** Whether an item is a message: a provider's, a library's, or a row with a role and a text. */
export const isMessageItem = (item: Field): item is JsonObject =>
  isJsonObject(item) &&
  (isMessage(item) ||
    isPydanticAiMessage(item) ||
    (keyOf(item, NAMES.role) !== undefined && keyOf(item, NAMES.text) !== undefined));

export const isMessageList = (field: Field): field is Json[] =>
  Array.isArray(field) && field.some(isMessageItem);

export function formatOfMessages(items: Json[]): string {
  const objects = items.filter(isJsonObject);
  if (objects.some(isPydanticAiMessage)) return 'Pydantic AI messages';
  return objects.some(isShareGptMessage) ? 'ShareGPT' : 'Messages';
}

/** Splits text at `<tag>…</tag>`, in which ShareGPT data sets write tool calls and their results. */
function takeTagged(text: string, tag: string): { rest: string; inner: string[] } {
  const [before = '', ...pieces] = text.split(`<${tag}>`);
  const split = pieces.map((piece) => piece.split(`</${tag}>`));
  return {
    rest: [before, ...split.flatMap((parts) => parts.slice(1))].join('').trim(),
    inner: split.map(([inner = '']) => inner.trim()),
  };
}

const callsIn = (field: Field) => asList(structured(field)).filter((call) => isJsonObject(call) && call.name);

function withTaggedTools(item: JsonObject): JsonObject[] {
  const text = textOf(item.content);
  if (item.role === 'tool' && text.includes('<tool_response>'))
    return takeTagged(text, 'tool_response').inner.map((content) => ({ ...item, content }));
  const { rest, inner } = takeTagged(text, 'tool_call');
  const calls = inner.flatMap(callsIn);
  const areCalls = item.role === 'assistant' && calls.length > 0 && calls.length === inner.length;
  return [areCalls ? { ...item, content: rest, tool_calls: calls } : item];
}

/** Rewrites an item as the messages that a provider would have been sent. */
function toProviderItems(item: JsonObject, reading: Reading): JsonObject[] {
  if (isPydanticAiMessage(item)) return fromPydanticAi(item, reading);
  const unwrapped = unwrapLangChain(item);
  const sender = looseField(unwrapped, NAMES.role);
  const given = textOf(isJsonObject(sender) ? sender.role : sender).trim();
  const alias = ROLES.get(looseName(given.normalize('NFKC')));
  const isKnown = roleOf(unwrapped) !== undefined || unwrapped.role === undefined;
  if (isMessage(item) && isKnown && alias !== 'call' && typeof item.tool_calls !== 'string') return [item];

  const role = alias ?? roleOf({ role: given });
  if (role === undefined) {
    const what = given ? `Messages with the role ${quote(given)}` : 'Messages with no role';
    reading.findings.leaveOut(what);
    reading.warnOnce(`${what} were left out. Use system, user, assistant or tool.`);
    return [];
  }
  const text = looseField(unwrapped, NAMES.text) ?? null;
  const content = typeof text === 'object' ? text : String(text);
  const calls = role === 'call' ? callsIn(content) : objectsIn(looseField(item, ['toolcalls']));
  if (content === null && calls.length === 0 && !unwrapped.parts && role !== 'tool') {
    reading.findings.leaveOut('Messages with no text');
    return [];
  }
  const { type, ...fields } = unwrapped;
  const message = {
    ...fields,
    role: role === 'call' ? 'assistant' : role,
    content: role === 'call' && calls.length > 0 ? null : content,
    tool_calls: calls,
  };
  return isShareGptMessage(item) ? withTaggedTools(message) : [message];
}

/** Reads messages, each with its own time, model and token counts where it has them. */
export function readEntries(list: Json[], reading: Reading): Entry[] {
  const items = list.flatMap((item, index) => {
    if (isMessageItem(item)) return toProviderItems(item, reading);
    reading.out.warn(`Message ${index + 1} was skipped: it has no role, or no content.`);
    reading.findings.leaveOut('Items among messages that are not messages');
    return [];
  });
  // The Responses API lists one answer as several items, which must be read together.
  const runs: JsonObject[][] = [];
  for (const [index, item] of items.entries()) {
    const previous = items[index - 1];
    if (previous && (isBareItem(item) || isBareItem(previous))) runs.at(-1)?.push(item);
    else runs.push([item]);
  }
  return runs.flatMap((run) => {
    const fields = run.length === 1 && run[0] ? unwrapLangChain(run[0]) : {};
    const at = startOf(fields, reading);
    const entries: Entry[] = readMessages(run, 'user', true).map((message) => ({ message, at }));
    const answer = entries.find(({ message }) => message.role === 'assistant');
    if (answer)
      Object.assign(answer, {
        end: endOf(fields, at, reading),
        model: modelOf(fields),
        usage: usageOf(fields, reading),
      });
    return entries;
  });
}

export const textEntry = (role: 'user' | 'assistant', value: Json): Entry => ({
  message: {
    role,
    parts: [{ type: 'text', text: typeof value === 'string' ? value : stringifyJson(value) }],
  },
});
