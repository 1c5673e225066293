import { isJsonObject, stringifyJson } from '../../../../src/lib/domain/json.js';
import type { Json, JsonObject } from '../../../../src/lib/protocol/json.js';
import type { RequestMessage } from '../../../../src/lib/protocol/request.js';
import { isMessage, itemsOf } from '../../../telemetry/content/messages.js';
import { textOf as textOfParts } from '../../../telemetry/content/parts.js';
import { historyIn, readResponse } from '../../../telemetry/content/request-response.js';
import { pick } from '../../../telemetry/request/setting-names.js';
import { quote } from '../../otlp/decode/collector.js';
import { textOf } from '../../otlp/decode/json-values.js';
import type { Format, Reading } from '../reading.js';
import { modelOf, usageOf } from './conversation-attributes.js';
import type { Entry } from './conversation-spans.js';
import {
  describeEntries,
  messageKeyOf,
  namedSession,
  sessionIdOf,
  sessionOfRow,
  writeConversation,
} from './conversation.js';
import { keyOf, looseField, looseName, objectIn, objectsIn, structured, type Field } from './fields.js';
import { isMessageItem, isMessageList, readEntries, textEntry } from './message-items.js';
import { NAMES } from './names.js';
import { RequestLog } from './request-log.js';
import { scoreFields } from './score-fields.js';
import { Threads } from './threads.js';
import { endOf } from './times.js';

// Reads records that hold one input and its output: a question and its answer, or a model's request and response.

const REQUEST_NAMES = ['request', 'requestbody', 'reqpayload', 'body', 'input', 'inputs'];
/** These could also name a person or a program, so beside a list of messages they are no answer. */
const SPEAKERS = ['assistant', 'bot', 'ai', 'agent'];
const ANSWERS_TO_LISTS = NAMES.answer.filter((name) => !SPEAKERS.includes(name));

const HISTORY_NAMES = ['history', 'chathistory', 'conversationhistory', 'messagehistory'];

const bodyOf = (field: Field): Field => {
  const value = structured(field);
  return isJsonObject(value) && value.body ? structured(value.body) : value;
};

/** The record's key for a model's whole request, unless it has the messages itself. */
const requestKeyOf = (record: JsonObject) =>
  isMessageList(record.messages)
    ? undefined
    : REQUEST_NAMES.map((name) => keyOf(record, [name])).find((key) => {
        const body = key === undefined ? undefined : bodyOf(record[key]);
        return isJsonObject(body) && historyIn(body) !== undefined;
      });

/** The messages under a key such as `history`. Alpaca's data sets write them as pairs of texts. */
function earlierMessages(field: Field): Json[] {
  const list = structured(field);
  return (Array.isArray(list) ? list : []).flatMap((item) =>
    Array.isArray(item)
      ? item.map((content, at) => ({ role: at % 2 ? 'assistant' : 'user', content }))
      : [item],
  );
}

/** The key of the messages that came before a record's question. A list that has the question is more than that. */
function historyKeyOf(record: JsonObject): string | undefined {
  const [key, question] = [keyOf(record, HISTORY_NAMES), looseField(record, NAMES.question)];
  if (key === undefined || typeof question !== 'string' || !keyOf(record, ANSWERS_TO_LISTS)) return undefined;
  const messages = earlierMessages(record[key]).filter(isMessageItem);
  const isEarlier =
    messages.length > 0 && !messages.some((message) => looseField(message, NAMES.text) === question);
  return isEarlier && !isMessageList(structured(record.messages)) ? key : undefined;
}

function keysOf(record: JsonObject): { input?: string; output?: string; history?: string } {
  const history = historyKeyOf(record);
  if (history)
    return { input: keyOf(record, NAMES.question), output: keyOf(record, ANSWERS_TO_LISTS), history };
  const list = [...NAMES.messages, ...NAMES.question]
    .map((name) => keyOf(record, [name]))
    .find((key) => key !== undefined && isMessageList(itemsOf(structured(record[key]))));
  return list === undefined
    ? { input: keyOf(record, NAMES.question), output: keyOf(record, NAMES.answer) }
    : { input: list, output: keyOf(record, ANSWERS_TO_LISTS) };
}

/** The one text in an application's own `{ question }` or `{ answer }`, or else the value as it was given. */
function plainValue(given: Json, names: readonly string[]): Json {
  const value = structured(given);
  const inner = isJsonObject(value) && Object.keys(value).length === 1 && looseField(value, names);
  return typeof inner === 'string' ? inner : given;
}

function questionOf(record: JsonObject, key: string, reading: Reading): Entry[] {
  const given = record[key] ?? '';
  const items = itemsOf(structured(given));
  if (isMessageList(items) && (typeof given !== 'string' || items.some(isMessage)))
    return readEntries(items, reading);
  // Alpaca's data sets give a task as an instruction, and its material as the input.
  const instruction = key === 'instruction' ? '' : textOf(record.instruction);
  if (instruction) return [textEntry('user', [instruction, textOf(given)].filter(Boolean).join('\n\n'))];
  return given === '' ? [] : [textEntry('user', plainValue(given, NAMES.question))];
}

function answerOf(given: Field, reading: Reading): Entry[] {
  if (given == null || given === '') return [];
  const value = bodyOf(given);
  const choices = objectsIn(value).filter((choice) => isMessageItem(choice.message));
  const response = choices.length > 0 ? { choices } : value;
  if (isJsonObject(response) && response.error) {
    reading.findings.leaveOut('Responses that are errors, whose requests are shown unanswered');
    return [];
  }
  const { messages, isOpaque } = readResponse(response, true);
  if (typeof response === 'string' || isOpaque) {
    if (/^(data|event): /.test(textOf(response)) || objectsIn(response).some((chunk) => 'choices' in chunk))
      reading.warnOnce(
        'A response is a stream of chunks, and is shown as it is. Log the whole response instead.',
      );
    return [textEntry('assistant', plainValue(given, NAMES.answer))];
  }
  reading.findings.leaveOut('Choices after the first', objectsIn(objectIn(response).choices).slice(1).length);
  return messages.map((message) => ({ message }));
}

const gistOf = ({ role, parts }: RequestMessage) =>
  stringifyJson([
    role,
    textOfParts(parts)?.trim() ?? '',
    parts.flatMap((part) => (part.type === 'tool_call' ? [part.name] : [])),
  ]);

/** Some logs repeat the history in the output, or the answer in the history. */
function withoutRepeats(asked: Entry[], answered: Entry[]): Entry[] {
  const [before, after] = [asked, answered].map((entries) => entries.map(({ message }) => gistOf(message)));
  if (before?.length && before.every((gist, at) => gist === after?.[at])) return answered.slice(asked.length);
  return after?.length === 1 && after[0] === before?.at(-1) ? [] : answered;
}

function readExchange(given: JsonObject, reading: Reading): void {
  const requestKey = requestKeyOf(given);
  // The response and the ids are siblings of the request, so they are merged into it.
  const record = requestKey
    ? { ...pick(given, (key) => key !== requestKey), ...objectIn(bodyOf(given[requestKey])) }
    : given;
  const { input = '', output, history } = keysOf(record);
  const result = output === undefined ? undefined : record[output];
  const response = objectIn(bodyOf(result));
  const earlier = history === undefined ? [] : readEntries(earlierMessages(record[history]), reading);
  const asked = [...earlier, ...questionOf(record, input, reading)];
  if (looseName(output ?? '') === 'agent' && ['user', 'customer'].includes(looseName(input)))
    reading.warnOnce(
      `${quote(input)} and ${quote(output ?? '')} were read as what each said, not as their names.`,
    );
  const entries = [...asked, ...withoutRepeats(asked, answerOf(result, reading))];
  if (entries.length === 0) return reading.findings.leaveOut('Rows with no question and no answer');
  // The rows of one conversation repeat each other's history, as logged calls do. Its first row has an empty one.
  const listed = structured(looseField(record, HISTORY_NAMES));
  const hasHistory = history !== undefined || (Array.isArray(listed) && listed.length === 0);
  const isCall = Boolean(requestKey) || hasHistory || isMessageList(itemsOf(structured(record[input])));
  const usage = usageOf(response, reading);
  const isLog = Boolean(requestKey) || usage !== undefined;
  reading.findings.formats.add(isLog ? 'Request log' : 'Inputs and outputs');

  const headers = keyOf(record, ['headers', 'requestheaders']);
  if (headers) reading.findings.leaveOut('Headers of requests, which can hold credentials');
  const settings = { ...objectIn(record.model_parameters), ...record };
  const start = describeEntries(
    entries,
    settings,
    [input, output, history, headers, 'model_parameters'],
    reading,
  );
  const answer = entries.findLast(({ message }) => message.role === 'assistant');
  if (answer && (result != null || answer === entries.at(-1))) {
    answer.at = start ?? answer.at;
    answer.end = endOf(record, answer.at, reading) ?? answer.end;
    answer.model = modelOf(response) ?? answer.model ?? modelOf(objectIn(record.metadata));
    answer.usage = usage ?? usageOf(record, reading) ?? answer.usage;
  }

  const sessionId = isCall ? undefined : sessionOfRow(record, reading);
  if (!isCall && sessionId === undefined) return writeConversation(record, entries, reading);
  const scores = scoreFields(record, reading);
  if (sessionId !== undefined) {
    Object.assign(entries[0] ?? {}, { scores });
    return reading.gatherer(Threads).add(sessionId, entries);
  }
  const named = namedSession(record) ?? namedSession(objectIn(record.metadata));
  reading.gatherer(RequestLog).add({
    sessionId: named ?? sessionIdOf(record),
    owner: named ?? textOf(looseField(record, ['userid', 'user'])),
    entries,
    gists: entries.map(({ message }) => gistOf(message)),
    scores,
    responseId: textOf(response.id),
    previousResponseId: textOf(record.previous_response_id),
  });
}

export const exchange: Format = {
  matches(record) {
    if (requestKeyOf(record) !== undefined) return true;
    const { input, output, history } = keysOf(record);
    if (input === undefined || output === undefined) return false;
    if (history) return true;
    // Beside a whole conversation, a question and an answer only sum it up.
    const list = messageKeyOf(record);
    const isAnswer = list !== undefined && NAMES.answer.includes(looseName(list));
    if (list !== undefined && !isAnswer && !isMessageList(itemsOf(structured(record[input])))) return false;
    // A whole conversation may have an outcome beside it, which is no further answer.
    const last = itemsOf(structured(record[input])).at(-1);
    const endsInAnswer = isJsonObject(last) && ['assistant', 'gpt'].includes(textOf(last.role ?? last.from));
    return !endsInAnswer || output === 'response' || !NAMES.messages.includes(input);
  },
  read: readExchange,
};
