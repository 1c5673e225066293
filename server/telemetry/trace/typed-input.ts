// An application often builds the model's prompt from what the user typed. These functions find what that was.

import { isJsonObject } from '../../../src/lib/domain/json.js';
import type { Part } from '../../../src/lib/protocol/conversation.js';
import { readArguments } from '../content/arguments.js';
import { textOf } from '../content/parts.js';
import { isMessageList, readRequest } from '../content/request-response.js';
import {
  asList,
  asObject,
  asText,
  firstOf,
  isCutJson,
  parseIfJson,
  type MaybeJson,
} from '../content/values.js';
import { withoutWhitespace } from '../fingerprint.js';
import type { CallStep, RetrievalStep } from '../fragment.js';
import { compareTimes } from '../time.js';
import { questionIn, recentHistory } from './history.js';
import type { TraceNode } from './tree.js';

const QUESTION_KEYS = [
  ...['question', 'user_input', 'userInput', 'user_message', 'userMessage', 'user_msg', 'user_query'],
  ...['query', 'query_str', 'str_or_query_bundle', 'message', 'messages', 'task', 'input', 'prompt'],
];
const NESTING_KEYS = ['kwargs', 'inputs', 'input', 'request', 'query_bundle'];
/** How much of a document must be in a prompt to show that the prompt was built from it. */
const DOCUMENT_SAMPLE_CHARS = 80;

/** The text among a function's arguments that may be a question. `isNamed` if its key says that it is. */
export function questionArgument(raw: MaybeJson): { text: string; isNamed: boolean } | undefined {
  const value = parseIfJson(readArguments(parseIfJson(raw)));
  if (!isJsonObject(value)) {
    const text = asText(asList(value)[0]);
    return text === undefined || isCutJson(text) ? undefined : { text, isNamed: false };
  }
  for (const fields of [value, ...NESTING_KEYS.map((key) => asObject(value[key]))]) {
    const text = firstOf(fields, QUESTION_KEYS, asText);
    if (text !== undefined) return { text, isNamed: true };
  }
  return Array.isArray(value.args) ? questionArgument(value.args) : undefined;
}

const asParts = (text: string): Part[] => [{ type: 'text', text }];

function questionOf({ parsed }: TraceNode, hasDocuments: boolean): Part[] | undefined {
  const input = parseIfJson(parsed.input);
  const listed = [input, asObject(input).messages, asObject(input).input].find(isMessageList);
  if (listed) return questionIn(recentHistory(readRequest(listed).messages));
  const found = questionArgument(input);
  // A lone word passed to a function is as likely an id or a name.
  const isLikely =
    found && (found.isNamed || hasDocuments || parsed.kind === 'agent' || /\s/.test(found.text));
  return isLikely ? asParts(found.text) : undefined;
}

/** The agent and wrapper spans around a call, outermost first. */
function wrappersOf(call: TraceNode): TraceNode[] {
  const wrappers = [];
  for (let node = call.parent; node?.sessionId === call.sessionId; node = node.parent) {
    const { kind, input } = node.parsed;
    if ((kind === 'agent' || kind === 'chain') && input != null) wrappers.push(node);
  }
  return wrappers.reverse();
}

/**
 * What the user typed, if the first call of an invocation was sent a longer text that contains it. It is the
 * input of a span around the call, or else the query of a retrieval whose documents are in that text.
 */
export function findTypedInput(
  node: TraceNode,
  call: CallStep,
  retrievals: RetrievalStep[],
): Part[] | undefined {
  const sent = textOf(questionIn(call.history) ?? []);
  if (sent === null) return undefined;
  const encoded = JSON.stringify(sent);
  const holdsSent = (input: MaybeJson) =>
    typeof input === 'string' && (input === sent || input.lastIndexOf(encoded) !== -1);
  const wrappers = wrappersOf(node);
  // The usual case, found without parsing: the application passed its input on as it was.
  if (wrappers.length > 0 ? holdsSent(wrappers[0]?.parsed.input) : retrievals.length === 0) return undefined;

  const prompt = withoutWhitespace(sent);
  const used = retrievals.filter(
    ({ start, documents }) =>
      compareTimes(start, call.start) <= 0 &&
      documents.some(
        ({ text }) => text && prompt.includes(withoutWhitespace(text.slice(0, DOCUMENT_SAMPLE_CHARS))),
      ),
  );
  const candidates = [
    ...wrappers.map((wrapper) => () => questionOf(wrapper, used.length > 0)),
    ...used.map(
      ({ query }) =>
        () =>
          asParts(query ?? ''),
    ),
  ];
  for (const read of candidates) {
    const parts = read();
    const text = textOf(parts ?? [])?.trim() ?? '';
    const typed = withoutWhitespace(text);
    if (typed === prompt) return undefined;
    // A span may hold just the start of a long message.
    const mayBeCut = used.length === 0 && sent.startsWith(text) && !/^\s*\n/.test(sent.slice(text.length));
    if (typed !== '' && prompt.includes(typed) && !mayBeCut) return parts;
  }
  return undefined;
}
