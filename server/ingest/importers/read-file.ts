import { isJsonObject, stringifyJson } from '../../../src/lib/domain/json.js';
import type { Json, JsonObject } from '../../../src/lib/protocol/json.js';
import type { Batch } from '../../../src/lib/protocol/records.js';
import { isMessage } from '../../telemetry/content/messages.js';
import { AppError } from '../../util/errors.js';
import { MAX_HELD_CHARACTERS } from '../limits.js';
import { quote } from '../otlp/decode/collector.js';
import { Findings } from './findings.js';
import {
  conversation,
  isOneMessage,
  messageRow,
  namedSession,
  namesItsSession,
} from './formats/conversation.js';
import { keyOf } from './formats/fields.js';
import { BOOKKEEPING, formatOf } from './formats/index.js';
import { isMessageItem, isMessageList } from './formats/message-items.js';
import type { Item } from './item.js';
import { Reading, type Format } from './reading.js';
import { splitItems } from './split.js';
import { readText } from './text.js';
import type { Warnings } from './warnings.js';

/** Keys under which APIs and logs wrap their records. */
const ENVELOPES =
  'data traces trace spans runs events rows items results result conversations request body'.split(' ');
const MAX_ENVELOPES = 4;
const KEYS_SHOWN = 6;

function describe(value: Json): string {
  if (!isJsonObject(value))
    return value === null ? 'null' : `a ${typeof value === 'bigint' ? 'number' : typeof value}`;
  const keys = Object.keys(value).slice(0, KEYS_SHOWN).map(quote);
  return keys.length > 0 ? `an object with ${keys.join(', ')}` : 'an empty object';
}

/** The members of an envelope that hold records. If none clearly does, the first that might. */
function wrappedIn(record: JsonObject): Json[] {
  const members = ENVELOPES.map((key) => record[key] ?? null).filter(
    (inner) => inner && typeof inner === 'object',
  );
  const known = members.filter((inner) => {
    const first = Array.isArray(inner) ? inner[0] : inner;
    return isJsonObject(first) && (formatOf(first) || isMessageItem(first));
  });
  return known.length > 0 ? known : members.slice(0, 1);
}

/** A message that is in no tool's format and names no conversation. Its neighbours are its conversation. */
const isLoneMessage = (value: Json, reading: Reading): boolean =>
  isOneMessage(value) &&
  (isMessage(value) || [undefined, messageRow].includes(formatOf(value))) &&
  !namesItsSession(value, reading);

/** The rows of a table that pandas wrote column by column, as its `to_json` does by default. */
function rowsOfColumns(record: JsonObject): JsonObject[] {
  const columns = Object.entries(record).flatMap(([name, cells]) =>
    isJsonObject(cells) ? [{ name, cells }] : [],
  );
  const labels = Object.keys(columns[0]?.cells ?? {});
  const isTable =
    columns.length > 1 &&
    columns.length === Object.keys(record).length &&
    columns.every(({ cells }) => Object.keys(cells).length === labels.length && (labels[0] ?? '') in cells);
  if (!isTable) return [];
  return labels.map((label) =>
    Object.fromEntries(columns.map(({ name, cells }) => [name, cells[label] ?? null])),
  );
}

function readAs(format: Format, record: JsonObject, reading: Reading): void {
  if (format.name) reading.findings.formats.add(format.name);
  format.read(record, reading);
}

function readValue(value: Json, reading: Reading, envelopes = 0): void {
  const mayUnwrap = envelopes < MAX_ENVELOPES;
  if (Array.isArray(value) && value.some((item) => isLoneMessage(item, reading)))
    return conversation.read({ messages: value }, reading);
  if (Array.isArray(value) && mayUnwrap)
    return value.forEach((member) => readValue(member, reading, envelopes + 1));
  if (isJsonObject(value)) {
    const rows = mayUnwrap ? rowsOfColumns(value) : [];
    if (rows[0] && (formatOf(rows[0]) || isMessageItem(rows[0])))
      return readValue(rows, reading, envelopes + 1);
    const [wrapped, ...others] = wrappedIn(value);
    const holdsRows =
      Array.isArray(wrapped) && wrapped.some((row) => isJsonObject(row) && messageRow.matches(row));
    const format =
      holdsRows && !namedSession(value) && !isMessageList(value.messages) ? undefined : formatOf(value);
    if (format) return readAs(format, value, reading);
    reading.findings.leaveOut('Further lists of records in one object, after the first', others.length);
    if (mayUnwrap && isJsonObject(wrapped) && 'messages' in wrapped) {
      const siblings = Object.entries(value).filter(([, field]) => field !== wrapped);
      return readValue({ ...Object.fromEntries(siblings), ...wrapped }, reading, envelopes + 1);
    }
    if (mayUnwrap && wrapped) return readValue(wrapped, reading, envelopes + 1);
    const other = BOOKKEEPING.find((candidate) => candidate.matches(value));
    if (other) return readAs(other, value, reading);
  }
  reading.findings.leaveOut('Records in no known format');
  const list = isJsonObject(value) ? keyOf(value, ['messages']) : undefined;
  reading.out.warn(
    list === undefined
      ? `Expected OTLP, a tool's export, messages with roles, or an input and an output, but found ${describe(value)}.`
      : `${quote(list)} holds no list of messages with a role and a content.`,
  );
}

/** Joins consecutive messages, whether lines, rows or members of one array, into one conversation. */
async function* joinMessages(items: AsyncIterable<Item>, reading: Reading): AsyncGenerator<Item> {
  let joined: (Item & { value: Json[] }) | undefined;
  let characters = 0;
  for await (const item of items) {
    if (item.isRow) reading.findings.formats.add('CSV');
    reading.place = item.place;
    if (joined && (item.list !== joined.list || characters > MAX_HELD_CHARACTERS)) {
      if (item.list === joined.list)
        reading.warnOnce(
          'These messages are too long for one conversation, so another begins here. Give each a conversation_id.',
        );
      yield joined;
      [joined, characters] = [undefined, 0];
    }
    const isLone = guarded(
      reading,
      () => isLoneMessage(item.value, reading) && stringifyJson(item.value).length,
    );
    if (isLone === false) yield item;
    else if (isLone) {
      if (item.isRow) reading.warnOnce('Rows with no conversation_id were read as one conversation.');
      (joined ??= { ...item, value: [] }).value.push(item.value);
      characters += isLone;
    }
  }
  if (joined) yield joined;
}

/** Turns the failure of one item into a warning. */
function guarded<Result>(reading: Reading, work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof AppError || error instanceof RangeError)) throw error;
    reading.out.warn(
      error instanceof AppError ? error.message : 'This is nested too deeply, or too large, to be read.',
    );
    reading.findings.leaveOut('Records that could not be read');
    return undefined;
  }
}

/** Reads a file in any supported format, and yields its records in batches. */
export async function* readFile(
  file: AsyncIterable<Buffer>,
  warnings: Warnings,
  now = Date.now(),
  findings = new Findings(),
): AsyncGenerator<Batch> {
  const reading = new Reading(findings, warnings, now);
  for await (const { value, place } of joinMessages(
    splitItems(readText(file, warnings), warnings),
    reading,
  )) {
    reading.place = place;
    guarded(reading, () => readValue(value, reading));
    yield reading.take();
    if (reading.heldCharacters > MAX_HELD_CHARACTERS) yield* reading.flush(false);
  }
  yield reading.take();
  yield* reading.flush(true);
  for (const [what, count] of warnings.skipped) findings.leaveOut(what, count);
}
