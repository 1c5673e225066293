// What is read from a record's content. Where a view has parts, they are under the names that `PartHolder` lists.

import { isDeepStrictEqual } from 'node:util';
import type {
  Guess,
  Message,
  ModelParameters,
  Part,
  ToolDefinition,
} from '../../../src/lib/protocol/conversation.js';
import { textOf } from '../content/parts.js';
import {
  readRecentRequest,
  readRequest,
  readResponse,
  type ParsedRequest,
} from '../content/request-response.js';
import { readSystemPrompt, readToolDefinitions } from '../content/setup.js';
import type { MaybeJson } from '../content/values.js';
import { cleanHistory } from '../dialects/index.js';
import type { Observation, RecentHistory } from '../fragment.js';
import { tierIn } from '../service-tier.js';
import { lastAnswer, partsFrom, questionIn, recentHistory } from './history.js';
import { hashHistory, type HistoryHashes } from './link.js';
import { questionArgument } from './typed-input.js';
import { GUESSES, withoutUntyped } from './untyped-messages.js';

/** Caches the last result. Most calls repeat the system prompt and tools, and comparing is cheaper than parsing. */
function memoizeLast<T>(read: (raw: MaybeJson) => T): (raw: MaybeJson) => T {
  const empty = read(undefined);
  let last = { raw: undefined as MaybeJson, value: empty };
  return (raw) => {
    if (raw === undefined) return empty;
    if (raw !== last.raw) last = { raw, value: read(raw) };
    return last.value;
  };
}

/** Returns its last argument again for an equal one, so that what every request repeats is in memory once. */
function shareWithLast<T>(): (value: T) => T {
  let last: T;
  return (value) => {
    if (!value) return value;
    if (!isDeepStrictEqual(value, last)) last = value;
    return last;
  };
}

const sharePrompt = shareWithLast<string | null>();
const shareTools = shareWithLast<ToolDefinition[] | undefined>();
const shareQuestion = shareWithLast<Part[] | undefined>();

export const viewSystem = memoizeLast((raw) => ({ systemPrompt: readSystemPrompt(raw) }));
export const viewTools = memoizeLast((raw) => ({ tools: readToolDefinitions(raw) }));

/** With `isWhole`, the whole history is parsed. Otherwise its older messages may be skipped. */
export function requestOf(raw: MaybeJson, cleanedBy: string | undefined, isWhole: boolean): ParsedRequest {
  const request = isWhole ? readRequest(raw) : readRecentRequest(raw);
  return cleanedBy ? { ...request, messages: cleanHistory(cleanedBy, request.messages) } : request;
}

export function systemPromptIn({ systemPrompt, messages }: ParsedRequest): string | null {
  const leading = messages.findIndex((message) => message.role !== 'system');
  return systemPrompt ?? textOf(partsFrom(leading === -1 ? messages : messages.slice(0, leading), 'system'));
}

export interface RequestView {
  systemPrompt: string | null;
  tools?: ToolDefinition[];
  parameters?: ModelParameters;
  model?: string;
  tier?: string;
  isCut?: boolean;
  history?: RecentHistory;
  /** The history's `question`, which is apart because every call of a turn repeats it. */
  question?: Part[];
  observation?: Observation;
  prompt?: string;
  guesses: Guess[];
  /** Only if the whole history was read, and it has a message. */
  hashes?: HistoryHashes;
}

export function viewRequest(raw: MaybeJson, cleanedBy: string | undefined, isWhole: boolean): RequestView {
  const request = requestOf(raw, cleanedBy, isWhole);
  const { messages, observation, prompt, guesses } = withoutUntyped(request.messages);
  if (request.isSplit) guesses.push(GUESSES.historyAsText);
  const history = recentHistory(messages);
  const question = shareQuestion(history?.question);
  if (history?.question) history.question = undefined;
  const { tools, parameters, model, isCut } = request;
  return {
    systemPrompt: sharePrompt(systemPromptIn(request)),
    tools: shareTools(tools),
    parameters,
    model,
    tier: tierIn(raw),
    isCut,
    history,
    question,
    observation,
    prompt,
    guesses,
    hashes: isWhole && messages.length > 0 ? hashHistory(messages) : undefined,
  };
}

export function viewResponse(raw: MaybeJson): { output: Message[]; model?: string; tier?: string } {
  const { messages, model } = readResponse(raw);
  return { output: messages.filter((message) => message.parts.length > 0), model, tier: tierIn(raw) };
}

export interface QuestionView {
  /** The value is an application's own data, and holds no messages. */
  isOpaque?: boolean;
  question?: Part[];
  /** The argument whose name says that it is the question. */
  argument?: string;
  /** The assistant's message, if the history ends in one. */
  answer: string | null;
}

export function viewQuestion(raw: MaybeJson, cleanedBy: string | undefined, isPrompt: boolean): QuestionView {
  const input = isPrompt && typeof raw === 'string' ? [{ role: 'user', content: raw }] : raw;
  const { messages, isOpaque } = requestOf(input, cleanedBy, false);
  const history = recentHistory(withoutUntyped(messages).messages);
  const argument = isOpaque ? questionArgument(input) : undefined;
  return {
    isOpaque,
    question: questionIn(history),
    argument: argument?.isNamed ? argument.text : undefined,
    answer: history?.prior && history.tail.length === 0 ? textOf(history.prior) : null,
  };
}

export function viewAnswer(raw: MaybeJson): { isOpaque?: boolean; answer: string | null } {
  const { messages, isOpaque } = readResponse(raw);
  return { isOpaque, answer: lastAnswer(messages) };
}
