import { isJsonObject, type Json, type JsonObject } from '../../../src/lib/protocol/json.js';
import type { Attributes } from '../../../src/lib/protocol/records.js';
import { asCount, fillIn, structured, type Sent } from '../content/values.js';
import type { Reading } from './dialect.js';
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
  const sent: Sent = body ?? attributes['gen_ai.event.content'];
  if (sent == null) {
    const parts = structured(attributes.content);
    return Array.isArray(parts) && parts.every(isJsonObject) ? { ...attributes, content: parts } : attributes;
  }
  const fields = structured(sent);
  const isFields = isJsonObject(fields) && (sent === fields || FIELDS.some((field) => field in fields));
  return isFields ? fields : { content: sent };
}

/** What the events of one span say together: one event a message (before v1.37), or whole lists. */
export function readContentEvents(events: ContentEvent[]): Reading {
  const reading: Reading = {};
  const input: Json[] = [];
  const output: Json[] = [];
  for (const event of events) {
    const role = MESSAGE_EVENT.exec(event.name)?.[1];
    const fields = fieldsOf(event);
    if (role) input.push({ content: null, ...fields, role });
    else if (event.name !== CHOICE_EVENT)
      fillIn(reading, readGenAi({ ...event.attributes, ...fields }) ?? {});
    else if (!asCount(fields.index)) {
      const message = structured(fields.message);
      const reply = isJsonObject(message) ? message : { content: message ?? fields.content ?? null };
      output.push({
        content: null,
        tool_calls: fields.tool_calls ?? null,
        ...reply,
        role: 'assistant',
      });
      reading.finishReason ??= fields.finish_reason;
    }
  }
  if (input.length > 0) reading.input ??= input;
  if (output.length > 0) reading.output ??= output;
  return reading;
}
