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
import { hasQuestion, lastAnswer, questionIn, recentHistory } from './history.js';
import type { TraceNode } from './tree.js';

const QUESTION_KEYS = [
  ...['question', 'user_input', 'userInput', 'user_message', 'userMessage', 'user_msg', 'user_query'],
  ...['query', 'query_str', 'str_or_query_bundle', 'message', 'messages', 'task', 'input', 'prompt'],
];
const NESTING_KEYS = ['kwargs', 'inputs', 'input', 'request', 'query_bundle'];
/** How much of a document must be in a prompt to show that the prompt was built from it. */
const DOCUMENT_SAMPLE_CHARS = 80;
const RECENT_RETRIEVALS = 10;
/** How many calls in a span may be the first of its turn. A router or a guardrail can come before it. */
const OPENING_CALLS = 4;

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

/** Whether one of a function's arguments is this text, however its JSON was escaped. */
function isArgument(text: string, { parsed }: TraceNode): boolean {
  const value = asObject(readArguments(parseIfJson(parsed.input)));
  return [value, asList(value.args), ...NESTING_KEYS.map((key) => asObject(value[key]))]
    .flatMap((fields) => Object.values(fields))
    .some((field) => typeof field === 'string' && field.trim() === text.trim());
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

/** The searches whose documents are in a prompt. */
function retrievalsIn(prompt: string, retrievals: RetrievalStep[]): RetrievalStep[] {
  const isInPrompt = ({ text }: { text: string }) =>
    text !== '' && prompt.includes(withoutWhitespace(text.slice(0, DOCUMENT_SAMPLE_CHARS)));
  return retrievals.filter(({ documents }) => documents.some(isInPrompt));
}

function findTypedInput(
  call: CallStep,
  wrappers: TraceNode[],
  retrievals: RetrievalStep[],
): Part[] | undefined {
  const sent = textOf(questionIn(call.history) ?? []);
  if (sent === null || wrappers.length + retrievals.length === 0) return undefined;
  // The usual case, found without parsing: the application passed its input on as it was.
  const input = wrappers[0]?.parsed.input;
  if (typeof input === 'string' && (input === sent || input.lastIndexOf(JSON.stringify(sent)) !== -1))
    return undefined;

  const prompt = withoutWhitespace(sent);
  const used = retrievalsIn(prompt, retrievals);
  for (const source of [...wrappers, ...used]) {
    const parts = 'parsed' in source ? questionOf(source, used.length > 0) : asParts(source.query ?? '');
    const text = textOf(parts ?? [])?.trim() ?? '';
    const typed = withoutWhitespace(text);
    if (typed === prompt) return undefined;
    // A span may hold just the start of a long message.
    const mayBeCut = used.length === 0 && sent.startsWith(text) && !/^\s*\n/.test(sent.slice(text.length));
    if (typed === '' || !prompt.includes(typed) || mayBeCut) continue;
    return source === wrappers[0] && isArgument(sent, source) ? undefined : parts;
  }
  return undefined;
}

/**
 * Sets `typed` on each call that was sent a longer text around what the user typed. That is the input of a span
 * around the call, or else the query of a retrieval whose documents are in the text. `calls` were read from `nodes`.
 * All three lists are sorted by time.
 */
export function addTypedInput(nodes: TraceNode[], calls: CallStep[], retrievals: RetrievalStep[]): void {
  const callsIn = new Map<TraceNode, number>();
  let previous: CallStep | undefined;
  let begun = 0;
  calls.forEach((call, index) => {
    if (call.subAgent || call.isEmbedding) return;
    const answer = previous && lastAnswer(previous.output);
    previous = call;
    if (!call.history || !hasQuestion(call.history.tail)) return;
    // A span around several turns has the input of only the first.
    const isLaterTurn =
      !!answer && withoutWhitespace(answer) === withoutWhitespace(textOf(call.history.prior ?? []));
    const wrappers = wrappersOf(nodes[index]!).filter((wrapper) => {
      const before = callsIn.get(wrapper) ?? 0;
      const count = isLaterTurn && before > 0 ? Infinity : before + 1;
      callsIn.set(wrapper, count);
      return count <= OPENING_CALLS;
    });
    while (begun < retrievals.length && compareTimes(retrievals[begun]!.start, call.start) <= 0) begun++;
    const recent = retrievals.slice(Math.max(0, begun - RECENT_RETRIEVALS), begun);
    call.typed = findTypedInput(call, wrappers, recent);
  });
}
