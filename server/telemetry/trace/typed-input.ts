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
import { fingerprint, withoutWhitespace } from '../fingerprint.js';
import type { CallStep, RetrievalStep } from '../fragment.js';
import type { ContentReader } from './content.js';
import { questionIn, recentHistory } from './history.js';
import type { TreeNode } from './tree.js';

const QUESTION_KEYS = [
  ...['question', 'user_input', 'userInput', 'user_message', 'userMessage', 'user_msg', 'user_query'],
  ...['query', 'query_str', 'str_or_query_bundle', 'message', 'messages', 'task', 'input', 'prompt'],
];
const NESTING_KEYS = ['kwargs', 'inputs', 'input', 'request', 'query_bundle'];
/** How much of a document must be in a prompt to show that the prompt was built from it. */
const DOCUMENT_SAMPLE_CHARS = 80;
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

/** With `takesAnyText`, a lone word counts too. Otherwise one that is passed to a function is as likely an id or a name. */
function questionOf(raw: MaybeJson, takesAnyText: boolean): Part[] | undefined {
  const input = parseIfJson(raw);
  const listed = [input, asObject(input).messages, asObject(input).input].find(isMessageList);
  if (listed) return questionIn(recentHistory(readRequest(listed).messages));
  const found = questionArgument(input);
  return found && (found.isNamed || takesAnyText || /\s/.test(found.text)) ? asParts(found.text) : undefined;
}

/** Whether one of a function's arguments is this text, however its JSON was escaped. */
function isArgument(text: string, raw: MaybeJson): boolean {
  const value = asObject(readArguments(parseIfJson(raw)));
  return [value, asList(value.args), ...NESTING_KEYS.map((key) => asObject(value[key]))]
    .flatMap((fields) => Object.values(fields))
    .some((field) => typeof field === 'string' && field.trim() === text.trim());
}

const isPassedOn = (text: string, raw: MaybeJson) =>
  typeof raw === 'string' && (raw === text || raw.lastIndexOf(JSON.stringify(text)) !== -1);

/**
 * The agent and wrapper spans around a call whose input may be its question, outermost first. It counts the call in
 * each. A span around several turns has the input of only the first.
 */
export function enterWrappers(call: TreeNode, isLaterTurn: boolean): TreeNode[] {
  const wrappers = [];
  for (let node = call.parent; node?.sessionId === call.sessionId; node = node.parent) {
    const { parsed, sealed } = node;
    if ((parsed.kind !== 'agent' && parsed.kind !== 'chain') || !parsed.input) continue;
    const before = sealed.questions ?? 0;
    sealed.questions = (isLaterTurn && before > 0 ? OPENING_CALLS : before) + 1;
    if (sealed.questions <= OPENING_CALLS) wrappers.push(node);
  }
  return wrappers.reverse();
}

/** A retrieval's query, and the start of each document that it found. */
export interface Search {
  query: string | null;
  samples: string[];
}

export const searchOf = ({ query, documents }: RetrievalStep): Search => ({
  query,
  samples: documents.flatMap(({ text }) =>
    text === '' ? [] : withoutWhitespace(text.slice(0, DOCUMENT_SAMPLE_CHARS)),
  ),
});

/**
 * Returns what the user typed, if the call was sent a longer text around it. That is the input of a span around the
 * call, or else the query of a search whose documents are in the text.
 */
export function findTypedInput(
  call: CallStep,
  wrappers: TreeNode[],
  searches: Search[],
  reader: ContentReader,
): Part[] | undefined {
  if (wrappers.length + searches.length === 0) return undefined;
  const sent = textOf(questionIn(call.history) ?? []);
  if (sent === null) return undefined;
  const outermostHas = (name: string, test: typeof isArgument) =>
    reader.view(wrappers[0]?.parsed.input, `${name} ${fingerprint(sent)}`, (raw) => ({ is: test(sent, raw) }))
      .is;
  // The usual case, found without parsing: the application passed its input on as it was.
  if (outermostHas('passed on', isPassedOn)) return undefined;

  const prompt = withoutWhitespace(sent);
  const used = searches.filter(({ samples }) => samples.some((sample) => prompt.includes(sample)));
  function typedIn({ parsed }: TreeNode) {
    const takesAnyText = used.length > 0 || parsed.kind === 'agent';
    const read = (raw: MaybeJson) => ({ typed: questionOf(raw, takesAnyText) });
    return reader.view(parsed.input, `typed ${takesAnyText}`, read).typed;
  }
  for (const source of [...wrappers, ...used]) {
    const parts = 'parsed' in source ? typedIn(source) : asParts(source.query ?? '');
    const text = textOf(parts ?? [])?.trim() ?? '';
    const typed = withoutWhitespace(text);
    if (typed === prompt) return undefined;
    // A span may hold just the start of a long message.
    const mayBeCut = used.length === 0 && sent.startsWith(text) && !/^\s*\n/.test(sent.slice(text.length));
    if (typed === '' || !prompt.includes(typed) || mayBeCut) continue;
    return source === wrappers[0] && outermostHas('argument', isArgument) ? undefined : parts;
  }
  return undefined;
}
