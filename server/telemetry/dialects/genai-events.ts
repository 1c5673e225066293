import { isJsonObject } from '../../../src/lib/domain/json.js';
import type { Json, JsonObject } from '../../../src/lib/protocol/json.js';
import type { Attributes } from '../../../src/lib/protocol/records.js';
import { asCount, fillMissing, parseIfJson, type MaybeJson } from '../content/values.js';
import type { ParsedRecord } from './dialect.js';
import { readGenAi } from './genai.js';

/** A log or a span event, either of which can carry the content of a span. */
export interface ContentEvent {
  name: string;
  body?: Json;
  attributes: Attributes;
}

const MESSAGE_EVENT = /^gen_ai\.(system|user|assistant|tool)\.message$/;
const CHOICE_EVENT = 'gen_ai.choice';
const FIELDS = ['content', 'parts', 'tool_calls', 'message', 'id'];

export const isContentEvent = ({ name, attributes }: ContentEvent): boolean =>
  name.startsWith('gen_ai.') ||
  'gen_ai.input.messages' in attributes ||
  'gen_ai.output.messages' in attributes;

/** A span event has no body, so its fields are attributes. */
function fieldsOf({ body, attributes }: ContentEvent): JsonObject {
  const raw: MaybeJson = body ?? attributes['gen_ai.event.content'];
  if (raw == null) {
    const parts = parseIfJson(attributes.content);
    return Array.isArray(parts) && parts.every(isJsonObject) ? { ...attributes, content: parts } : attributes;
  }
  const fields = parseIfJson(raw);
  const isFields = isJsonObject(fields) && (raw === fields || FIELDS.some((field) => field in fields));
  return isFields ? fields : { content: raw };
}

/** What one event adds to its span: a message of the input, a reply, or whole fields. */
export interface EventContent<Fields = ParsedRecord> {
  message?: Json;
  reply?: Json;
  parsed: Fields;
}

/** Before v1.37 of the conventions each message is one event. Later versions send whole lists. */
export function readContentEvent(event: ContentEvent): EventContent {
  const role = MESSAGE_EVENT.exec(event.name)?.[1];
  const fields = fieldsOf(event);
  if (role) return { message: { content: null, ...fields, role }, parsed: {} };
  if (event.name !== CHOICE_EVENT) return { parsed: readGenAi({ ...event.attributes, ...fields }) ?? {} };
  if (asCount(fields.index)) return { parsed: {} };
  const message = parseIfJson(fields.message);
  const reply = isJsonObject(message) ? message : { content: message ?? fields.content ?? null };
  return {
    reply: { content: null, tool_calls: fields.tool_calls ?? null, ...reply, role: 'assistant' },
    parsed: { finishReason: fields.finish_reason },
  };
}

/** Merges the content events of one span. `asContent` turns a list of messages into an input or an output. */
export function mergeContentEvents<Fields extends { input?: unknown; output?: unknown }>(
  events: EventContent<Fields>[],
  asContent: (messages: Json[]) => Fields['input' | 'output'],
): Fields {
  const parsed = {} as Fields;
  const input: Json[] = [];
  const output: Json[] = [];
  for (const event of events) {
    if (event.message) input.push(event.message);
    if (event.reply) output.push(event.reply);
    fillMissing(parsed, event.parsed);
  }
  if (input.length > 0) parsed.input ??= asContent(input);
  if (output.length > 0) parsed.output ??= asContent(output);
  return parsed;
}

export const readContentEvents = (events: ContentEvent[]): ParsedRecord =>
  mergeContentEvents(events.map(readContentEvent), (messages) => messages);
