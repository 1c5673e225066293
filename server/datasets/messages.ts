import { createHash } from 'node:crypto';
import { z } from 'zod';
import { isJsonObject, stringifyJson } from '../../src/lib/domain/json.js';
import { json } from '../../src/lib/protocol/common.js';
import { message, part, toolDefinition, type Part } from '../../src/lib/protocol/conversation.js';
import type { Json, JsonObject } from '../../src/lib/protocol/json.js';
import type { RequestMessage, RequestPart, RequestTool } from '../../src/lib/protocol/request.js';
import { readMessages, roleOf, unwrapLangChain } from '../telemetry/content/messages.js';
import { readToolDefinitions } from '../telemetry/content/setup.js';
import { toText } from '../telemetry/content/values.js';
import { AppError } from '../util/errors.js';

// A case's messages and tools, to and from the form in which a file holds them.

const details = z.object({
  cacheControl: json.optional(),
  signature: z.string().optional(),
  detail: z.string().optional(),
  exactText: z.string().optional(),
});
const ownMessage = z.strictObject({
  role: message.shape.role,
  isDeveloper: z.boolean().optional(),
  name: z.string().optional(),
  parts: z.array(z.intersection(part, details)),
});
const ownTool = z.strictObject({
  ...toolDefinition.shape,
  strict: z.boolean().optional(),
  cacheControl: json.optional(),
});

function withSortedKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withSortedKeys);
  if (!isJsonObject(value)) return value;
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(entries.map(([key, item]) => [key, withSortedKeys(item)]));
}

/** Equal for two values that differ only in the order of their keys. */
export const keyOf = (value: unknown): string => stringifyJson(withSortedKeys(value ?? null));

export const digestOf = (value: unknown): string =>
  createHash('sha256').update(keyOf(value)).digest('hex').slice(0, 32);

export function withoutDetails({ cacheControl, signature, detail, exactText, ...bare }: RequestPart): Part {
  return bare;
}

function tryReading(item: Json): RequestMessage[] | null {
  if (!isJsonObject(item)) return null;
  const own = 'parts' in item ? ownMessage.safeParse(item).data : undefined;
  if (own) return [own];
  const unwrapped = unwrapLangChain(item);
  const hasBody = ['content', 'parts', 'tool_calls'].some((key) => key in unwrapped);
  return roleOf(unwrapped) && hasBody ? readMessages([item], 'user', true) : null;
}

/** Throws an `invalid` error for an item that is no message, since a guess would change what the case tests. */
export const readCaseMessages = (items: Json[] = []): RequestMessage[] =>
  items.flatMap((item, index) => {
    const read = tryReading(item);
    if (read) return read;
    throw new AppError(
      'invalid',
      `messages[${index}] needs a "content", and a "role" of system, user, assistant or tool`,
    );
  });

function inChatFormat({ role, parts, name, isDeveloper }: RequestMessage): JsonObject {
  const head = { role: isDeveloper ? 'developer' : role, ...(name !== undefined && { name }) };
  const [first] = parts;
  if (first?.type === 'tool_result') {
    return {
      ...head,
      ...(first.id !== null && { tool_call_id: first.id }),
      ...(first.name !== null && name === undefined && { tool_name: first.name }),
      ...(first.isError && { is_error: true }),
      content: first.exactText ?? toText(first.output),
    };
  }
  const calls = parts
    .filter((it) => it.type === 'tool_call')
    .map(({ id, name, input, exactText }) => ({
      ...(id !== null && { id }),
      type: 'function',
      function: { name, arguments: exactText ?? toText(input) },
    }));
  const content = parts.find((it) => it.type === 'text')?.text ?? null;
  return { ...head, content, ...(calls.length > 0 && { tool_calls: calls }) };
}

/** Writes the chat format, which people and other programs read, wherever that loses nothing. */
export function writeMessage(given: RequestMessage): Json {
  const plain = inChatFormat(given);
  if (keyOf(tryReading(plain)) === keyOf([given])) return plain;
  return ownMessage.parse(given) as Json;
}

export const readCaseTools = (items: Json[] = []): RequestTool[] =>
  items.flatMap((item, index) => {
    const own = ownTool.safeParse(item).data;
    if (own) return [own];
    const strict = isJsonObject(item) && isJsonObject(item.function) ? item.function.strict : undefined;
    const read = readToolDefinitions([item]);
    if (read.length === 0) throw new AppError('invalid', `tools[${index}] needs a "name"`);
    return read.map((tool) => (typeof strict === 'boolean' ? { ...tool, strict } : tool));
  });

export const writeTool = (tool: RequestTool): Json => ownTool.parse(tool) as Json;
