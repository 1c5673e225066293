import { isJsonObject } from '../../../../src/lib/domain/json.js';
import type { Json, JsonObject } from '../../../../src/lib/protocol/json.js';
import { asList } from '../../../telemetry/content/values.js';
import { quote } from '../../otlp/decode/collector.js';
import { textOf } from '../../otlp/decode/json-values.js';
import type { Reading } from '../reading.js';
import { objectIn, objectsIn } from './fields.js';

// Reads what Pydantic AI's `all_messages_json()` writes.

export const isPydanticAiMessage = (item: JsonObject): boolean =>
  (item.kind === 'request' || item.kind === 'response') && Array.isArray(item.parts);

function userPart(part: Json): Json {
  if (!isJsonObject(part)) return part;
  const type = textOf(part.media_type);
  // Pydantic writes bytes in the base64 that is safe in URLs.
  const data = Buffer.from(textOf(part.data), 'base64').toString('base64');
  const url = part.kind === 'binary' ? `data:${type};base64,${data}` : textOf(part.url);
  if (part.kind === 'image-url' || type.startsWith('image/'))
    return { type: 'image_url', image_url: { url } };
  return part.kind === 'binary' ? { type: 'file', file: { file_data: url } } : part;
}

const toolResult = (
  { tool_name = null, tool_call_id = null, content = null }: JsonObject,
  failed: boolean,
) => ({
  type: 'tool_result',
  name: tool_name,
  tool_call_id,
  content,
  is_error: failed,
});

function requestItems(part: JsonObject, reading: Reading): JsonObject[] {
  const { part_kind: kind, content = null, timestamp = null } = part;
  if (kind === 'system-prompt') return [{ role: 'system', content }];
  if (kind === 'user-prompt') return [{ role: 'user', content: asList(content).map(userPart), timestamp }];
  if (kind === 'tool-return' || (kind === 'retry-prompt' && part.tool_name)) {
    const failed = kind === 'retry-prompt' || (part.outcome ?? 'success') !== 'success';
    return [{ role: 'tool', content: [toolResult(part, failed)], timestamp }];
  }
  reading.findings.leaveOut(
    `Pydantic AI's parts of the kind ${quote(textOf(kind))}, which the user did not type`,
  );
  return [];
}

function responsePart(part: JsonObject): Json {
  const kind = textOf(part.part_kind);
  if (kind === 'text' || kind === 'thinking') return { type: kind, text: part.content ?? '' };
  if (kind.endsWith('tool-return')) return toolResult(part, false);
  const { tool_name = null, tool_call_id = null, args = null } = part;
  return kind.endsWith('tool-call') ? { type: 'tool_call', name: tool_name, id: tool_call_id, args } : part;
}

export function fromPydanticAi(message: JsonObject, reading: Reading): JsonObject[] {
  const parts = objectsIn(message.parts);
  if (message.kind === 'request') return parts.flatMap((part) => requestItems(part, reading));
  const { request_timestamp: sent = null, timestamp = null, model_name = null } = message;
  const usage = objectIn(message.usage);
  return [
    {
      role: 'assistant',
      content: parts.map(responsePart),
      model: model_name,
      timestamp: sent ?? timestamp,
      end_time: sent && timestamp,
      // Releases before 0.7 name the counts after the request and the response.
      usage: {
        input_tokens: usage.request_tokens ?? null,
        output_tokens: usage.response_tokens ?? null,
        ...usage,
      },
    },
  ];
}
