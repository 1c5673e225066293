import { isJsonObject } from '../../../../src/lib/domain/json.js';
import type { Json, JsonObject } from '../../../../src/lib/protocol/json.js';
import { isMessage } from '../../../telemetry/content/messages.js';
import { quote } from '../../otlp/decode/collector.js';
import { textOf } from '../../otlp/decode/json-values.js';
import type { Format, Reading } from '../reading.js';
import { setupOf, turnAttributes, usageOf } from './conversation-attributes.js';
import { ConversationSpans, type Entry } from './conversation-spans.js';
import { derivedId, keyOf, looseField, looseName, objectsIn, structured } from './fields.js';
import { formatOfMessages, isMessageItem, isMessageList, readEntries } from './message-items.js';
import { NAMES } from './names.js';
import { isPydanticAiMessage } from './pydantic-ai.js';
import { addScore, scoreFields } from './score-fields.js';
import { Threads } from './threads.js';
import { startOf } from './times.js';

/** Releases up to 0.3.0 knew only these, and the ids of records with a list of messages must never change. */
const RECORD_SESSION_NAMES = NAMES.session.slice(0, 3);
/** A list of whole conversations, as opposed to a list of messages. */
const holdsRecords = (list: Json[]) =>
  list.some((item) => isJsonObject(item) && isMessageList(item.messages));

/** Finds the key that holds a record's messages. Well-known keys are tried first, then all others. */
export const messageKeyOf = (record: JsonObject): string | undefined =>
  NAMES.messages
    .map((name) => keyOf(record, [name]))
    .find((key) => {
      const list = key === undefined ? undefined : structured(record[key]);
      return isMessageList(list) && !holdsRecords(list);
    }) ??
  Object.keys(record).find((key) => {
    const list = record[key];
    return (
      Array.isArray(list) &&
      list.some((item) => isMessage(item) || (isJsonObject(item) && isPydanticAiMessage(item)))
    );
  });

/** A record that holds messages may also have an author and a text of its own. */
export const isOneMessage = (value: Json): value is JsonObject =>
  isMessageItem(value) && (isMessage(value) || messageKeyOf(value) === undefined);

export const namedSession = (record: JsonObject, names = NAMES.session): string | undefined =>
  names.map((name) => textOf(structured(looseField(record, [name])))).find((id) => id.trim());

/** Many files number their records from 1, so `id` alone is not unique. A hash of the record is added to it. */
export const sessionIdOf = (record: JsonObject): string =>
  namedSession(record, RECORD_SESSION_NAMES) ??
  `${textOf(record.id).slice(0, 100) || 'import'}-${derivedId(6, record)}`;

/** Pydantic AI keeps the system prompt beside each request. */
const instructionsIn = (items: Json[]): JsonObject => {
  const instructions = objectsIn(items).find(
    (item) => isPydanticAiMessage(item) && item.instructions,
  )?.instructions;
  return instructions ? { instructions } : {};
};

/** Gives a record's time, settings and other fields to the messages that it holds. Returns the time. */
export function describeEntries(
  entries: Entry[],
  record: JsonObject,
  read: (string | undefined)[],
  reading: Reading,
): bigint | undefined {
  const attributes = turnAttributes(record, read);
  for (const entry of entries) entry.attributes = attributes;
  const [first] = entries;
  const start = startOf(record, reading);
  if (first) Object.assign(first, { at: first.at ?? start, setup: setupOf(record) });
  return start;
}

export function writeConversation(record: JsonObject, entries: Entry[], reading: Reading): void {
  const sessionId = sessionIdOf(record);
  new ConversationSpans(sessionId, reading).write(entries);
  if (entries.every(({ message }) => message.role === 'system')) return;
  for (const score of scoreFields(record, reading)) addScore(reading, score, { sessionId });
}

/** A record that holds a list of messages, in the format of OpenAI, Anthropic, ShareGPT or another. */
export const conversation: Format = {
  matches: (record) => messageKeyOf(record) !== undefined,
  read(record, reading) {
    const key = messageKeyOf(record) ?? '';
    const items = structured(record[key]) as Json[];
    reading.findings.formats.add(formatOfMessages(items));
    const entries = readEntries(items, reading);
    describeEntries(entries, { ...instructionsIn(items), ...record }, [key], reading);
    const answers = entries.filter(({ message }) => message.role === 'assistant');
    const last = answers.at(-1);
    if (last && !answers.some(({ usage }) => usage)) {
      last.usage = usageOf(record, reading);
      if (last.usage && answers.length > 1)
        reading.warnOnce('The token counts are for a whole conversation, and were put on its last answer.');
    }
    for (const [other, field] of Object.entries(record)) {
      if (other !== key && Array.isArray(field) && field.some(isMessage))
        reading.findings.leaveOut(
          `Second lists of messages, kept only as the attribute metadata.${other.slice(0, 80)}`,
        );
    }
    writeConversation(record, entries, reading);
  },
};

/** A spreadsheet often has a conversation's id on its first row only. */
export function sessionOfRow(record: JsonObject, reading: Reading): string | undefined {
  const threads = reading.gatherer(Threads);
  const named = namedSession(record)?.trim();
  if (named && /^\d(?:[.,]\d+)?E\+\d+$/.test(named))
    reading.warnOnce(
      `The id ${quote(named)} was rounded by a spreadsheet, so several conversations may have become one. Format the column as text.`,
      'rounded',
    );
  if (named) return (threads.lastSessionId = named);
  if (keyOf(record, NAMES.session) === undefined || !threads.lastSessionId) return undefined;
  reading.warnOnce('A row with no conversation id was read as part of the conversation above it.');
  return threads.lastSessionId;
}

export const namesItsSession = (item: JsonObject, reading: Reading): boolean =>
  namedSession(item) !== undefined ||
  (keyOf(item, NAMES.session) !== undefined && reading.gatherer(Threads).lastSessionId !== undefined);

/** One message that names its conversation. */
export const messageRow: Format = {
  matches: (record) => isOneMessage(record) && keyOf(record, NAMES.session) !== undefined,
  read(record, reading) {
    reading.findings.formats.add(formatOfMessages([record]));
    const entries = readEntries([record], reading);
    const [first] = entries;
    if (!first) return;
    const read = Object.keys(record).filter((key) =>
      [...NAMES.role, ...NAMES.text, 'parts', 'toolcalls'].includes(looseName(key)),
    );
    first.attributes = turnAttributes(record, read);
    first.setup = setupOf(record);
    // A row that names only its model must not unset the other settings.
    if (first.setup && Object.keys(first.setup).join() === 'model' && first.model) delete first.setup;
    first.scores = scoreFields(record, reading);
    reading.gatherer(Threads).add(sessionOfRow(record, reading) ?? sessionIdOf(record), entries);
  },
};
