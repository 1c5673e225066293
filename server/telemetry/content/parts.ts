import type { Part } from '../../../src/lib/protocol/conversation.js';
import { isJsonObject } from '../../../src/lib/domain/json.js';
import type { Json, JsonObject } from '../../../src/lib/protocol/json.js';
import type { RequestPart } from '../../../src/lib/protocol/request.js';
import { readFile } from './files.js';
import { readImage } from './images.js';
import { exactTextOf, withReplayDetails, withoutCachePoints } from './replay-details.js';
import { asId, asList, asObject, asText, firstOf, parseIfJson, valueAt, type MaybeJson } from './values.js';

export type ToolCallPart = Extract<Part, { type: 'tool_call' }>;
export type ToolResultPart = Extract<Part, { type: 'tool_result' }>;

export const UNNAMED_TOOL = 'unknown';

// `call_id` comes before `id` because the Responses API has both, and its `id` identifies the item.
const CALL_ID_KEYS = ['call_id', 'toolCallId', 'tool_call_id', 'tool_use_id', 'id'];
const TOOL_NAME_KEYS = ['name', 'toolName', 'tool_name'];
const TEXT_TYPES = ['text', 'input_text', 'output_text', 'summary_text', 'reasoning_text', 'refusal'];
const WRAPPED_OUTPUTS = ['text', 'json', 'content', 'error-text', 'error-json'];

const unchanged = (value: MaybeJson) => value;

export function readToolCall(call: JsonObject, keepDetails = false): ToolCallPart {
  const inner = asObject(call.function ?? call.custom ?? call.server_tool_call);
  const fields = { ...call, ...inner };
  const raw = firstOf(fields, ['arguments', 'input', 'args'], unchanged) ?? null;
  const input = parseIfJson(raw);
  return {
    type: 'tool_call',
    id: firstOf(call, CALL_ID_KEYS, asId) ?? null,
    name: firstOf(fields, TOOL_NAME_KEYS, asText) ?? UNNAMED_TOOL,
    input,
    ...(keepDetails && exactTextOf(raw, input)),
  };
}

/** Several APIs wrap a plain result in text blocks. This joins them into one string. */
function withoutTextBlocks(output: Json): Json {
  if (!Array.isArray(output) || output.length === 0) return output;
  const texts = output.map((block) =>
    isJsonObject(block) && TEXT_TYPES.includes(asText(block.type) ?? '')
      ? asText(block.text ?? block.content)
      : undefined,
  );
  return texts.includes(undefined) ? output : texts.join('\n');
}

export function readToolResult(result: JsonObject, keepDetails = false): ToolResultPart {
  const keys = ['response', 'output', 'result', 'content', 'server_tool_call_response', 'error'];
  let output = firstOf(result, keys, unchanged) ?? null;
  let isError =
    result.is_error === true ||
    result.isError === true ||
    result.status === 'error' ||
    result.type === 'tool-error';
  if (isJsonObject(output) && 'value' in output && result.type === 'tool-result') {
    const wrapper = asText(output.type) ?? '';
    isError ||= wrapper.startsWith('error');
    if (WRAPPED_OUTPUTS.includes(wrapper)) output = output.value ?? null;
  }
  const raw = withoutTextBlocks(output);
  output = parseIfJson(raw);
  return {
    type: 'tool_result',
    id: firstOf(result, CALL_ID_KEYS, asId) ?? null,
    name: firstOf(result, TOOL_NAME_KEYS, asText) ?? null,
    output,
    isError,
    ...(keepDetails && exactTextOf(raw, output)),
  };
}

const textPart = (type: 'text' | 'reasoning', text: string): Part[] => (text ? [{ type, text }] : []);

function readReasoning(part: JsonObject): Part[] {
  const text = firstOf(part, ['text', 'thinking', 'content', 'reasoning'], asText);
  const pieces = [...asList(part.summary), ...asList(part.content)].map((piece) =>
    asText(asObject(piece).text),
  );
  return textPart('reasoning', text ?? pieces.filter(Boolean).join('\n'));
}

/** Gemini and Bedrock parts have no `type`. The part's only key says what it is. */
function readKeyedPart(part: JsonObject, keepDetails: boolean): Part[] | null {
  const call = part.functionCall ?? part.function_call;
  if (isJsonObject(call)) return [readToolCall(call)];
  const result = part.functionResponse ?? part.function_response;
  if (isJsonObject(result)) return [readToolResult(result)];
  if (isJsonObject(part.toolUse))
    return [readToolCall({ ...part.toolUse, id: part.toolUse.toolUseId ?? null })];
  if (isJsonObject(part.toolResult)) {
    const { toolUseId: id = null, content: blocks } = part.toolResult;
    const typed = asList(blocks).map((block) =>
      asText(asObject(block).text) ? { ...asObject(block), type: 'text' } : block,
    );
    return [readToolResult({ ...part.toolResult, id, content: typed }, keepDetails)];
  }
  const thought = valueAt(part, ['reasoningContent', 'reasoningText', 'text']);
  if (typeof thought === 'string') return textPart('reasoning', thought);
  return typeof part.text === 'string' ? textPart(part.thought ? 'reasoning' : 'text', part.text) : null;
}

function readTypedPart(type: string, part: JsonObject, keepDetails: boolean): Part[] | null {
  if (TEXT_TYPES.includes(type)) {
    const text = part.text ?? part.content ?? part.refusal ?? '';
    return typeof text === 'string' ? textPart('text', text) : null;
  }
  switch (type) {
    case 'reasoning':
    case 'thinking':
      return readReasoning(part);
    case 'tool_call':
    case 'tool-call':
    case 'tool_use':
    case 'function_call':
    case 'custom_tool_call':
    case 'server_tool_call':
    case 'server_tool_use':
      return [readToolCall(part, keepDetails)];
    case 'tool_call_response':
    case 'tool_result':
    case 'tool-result':
    case 'tool-error':
    case 'function_call_output':
    case 'custom_tool_call_output':
    case 'server_tool_call_response':
    case 'web_search_tool_result':
      return [readToolResult(part, keepDetails)];
    // The AI SDK marks where a provider's stream starts with a part that has only a kind.
    case 'custom':
      return Object.keys(part).every((key) => key === 'type' || key === 'kind') ? [] : null;
    // Release 0.1.0 imported files as parts of an unknown kind.
    case 'unknown':
      return [
        (isJsonObject(part.raw) ? readFile(part.raw) : null) ?? { type: 'unknown', raw: part.raw ?? part },
      ];
    default:
      return null;
  }
}

/**
 * The raw JSON behind each file part that was read with `keepDetails`. The importer derives its ids from it.
 */
export const RAW_FILE_PARTS = new WeakMap<Part, Json>();

function readPart(part: Json, keepDetails: boolean): Part[] {
  if (part === null) return [];
  if (typeof part === 'string') return textPart('text', part);
  if (!isJsonObject(part)) return [{ type: 'unknown', raw: part }];
  const known =
    typeof part.type === 'string'
      ? readTypedPart(part.type, part, keepDetails)
      : readKeyedPart(part, keepDetails);
  const parts = known ?? [readImage(part) ?? readFile(part) ?? { type: 'unknown', raw: part }];
  if (!keepDetails) return parts;
  const detailed = withReplayDetails(parts, part);
  if (!known && detailed[0]?.type === 'file') RAW_FILE_PARTS.set(detailed[0], part);
  return detailed;
}

/**
 * Parses a message's content in any provider's format. An unrecognised part is kept as an `unknown` part.
 * With `keepDetails`, parts keep the details that a replay needs.
 */
export function readParts(content: MaybeJson, keepDetails = false): RequestPart[] {
  const parts: Part[] = [];
  for (const part of asList(content)) parts.push(...readPart(part, keepDetails));
  return keepDetails ? withoutCachePoints(parts) : parts;
}

export function textOf(parts: Part[]): string | null {
  const texts = parts.filter((part) => part.type === 'text').map((part) => part.text);
  return texts.length > 0 ? texts.join('\n') : null;
}
