import { isJsonObject, stringifyJson } from '../../../src/lib/domain/json.js';
import type { Json } from '../../../src/lib/protocol/json.js';
import type { ModelRequest, RequestMessage, RequestPart } from '../../../src/lib/protocol/request.js';

/** A value as Python prints it. */
function repr(value: Json): string {
  if (value === null) return 'None';
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (Array.isArray(value)) return `[${value.map(repr).join(', ')}]`;
  if (isJsonObject(value))
    return `{${Object.entries(value)
      .map(([key, inner]) => `${repr(key)}: ${repr(inner)}`)
      .join(', ')}}`;
  const json = stringifyJson(value);
  if (typeof value !== 'string' || (value.includes("'") && !value.includes('"'))) return json;
  return `'${json.slice(1, -1).replaceAll('\\"', '"').replaceAll("'", "\\'")}'`;
}

const text = (text: string): RequestPart => ({ type: 'text', text });

function partsAsText({ parts }: RequestMessage, followsResult: boolean): RequestPart[] {
  const calls = parts.flatMap((part) =>
    part.type === 'tool_call'
      ? [{ id: part.id, type: 'function', function: { name: part.name, arguments: part.input } }]
      : [],
  );
  const others = parts.flatMap((part): RequestPart[] => {
    if (part.type !== 'tool_result') return part.type === 'tool_call' ? [] : [part];
    const heading = part.isError ? 'Error:\n' : followsResult ? '' : 'Observation:\n';
    return [text(heading + (typeof part.output === 'string' ? part.output : repr(part.output)))];
  });
  if (calls.length > 0) return [...others, text(`Calling tools:\n${repr(calls)}`)];
  return parts.length > 0 ? others : [text('')];
}

/**
 * Writes a history as smolagents sends it: calls as the assistant's text, results as the user's, and one message for
 * each run of a role. Any other request is returned as it is.
 */
export function withToolsAsText<T extends ModelRequest>(request: T): T {
  if (!request.hasToolsAsText) return request;
  const messages: RequestMessage[] = [];
  request.messages.forEach((message, index) => {
    const role = message.role === 'tool' ? 'user' : message.role;
    if (messages.at(-1)?.role !== role) messages.push({ ...message, role, parts: [] });
    const { parts } = messages.at(-1)!;
    for (const part of partsAsText(message, request.messages[index - 1]?.role === 'tool')) {
      const last = parts.at(-1);
      if (part.type === 'text' && last?.type === 'text')
        parts[parts.length - 1] = text(`${last.text}\n${part.text}`);
      else parts.push(part);
    }
  });
  return { ...request, messages };
}
