// A side call, such as one that writes a title or routes a message, is no part of the conversation. It has no tools,
// has another model or prompt than the conversation's calls, and its answer never appears in their history.

import { textOf } from '../content/parts.js';
import { withoutWhitespace } from '../fingerprint.js';
import { hasQuestion, lastAnswer, partsFrom } from '../trace/history.js';
import { byTime, modelOf, type Call, type Steps } from './steps.js';

export const asksForTool = (call: Call): boolean =>
  partsFrom(call.output, 'assistant').some((part) => part.type === 'tool_call');

const usesTools = (call: Call) => call.setup.tools.length > 0 || asksForTool(call);
const hasHistory = (call: Call) => call.history?.prior !== undefined;

const isInConversation = (call: Call) => usesTools(call) || hasHistory(call);
const promptOf = (call: Call) => call.setup.systemPrompt;

export const isMainAgents = (call: Call): boolean => !call.subAgent && !call.isEmbedding;

/** For each kind of fact: which calls show it, and its value in such a call. */
const FACTS = {
  conversation: [isInConversation, () => null],
  model: [isInConversation, modelOf],
  prompt: [isInConversation, promptOf],
  modelWithTools: [usesTools, modelOf],
  promptWithTools: [usesTools, promptOf],
  repeatedAnswer: [hasHistory, ({ history }) => withoutWhitespace(textOf(history?.prior ?? []))],
} satisfies Record<string, [(call: Call) => boolean, (call: Call) => string | null]>;

type FactKind = keyof typeof FACTS;

/** Something that any one trace can show to be true of its whole session, such as that the agent uses a model. */
export type Fact = readonly [kind: FactKind, value: string | null];

const HAS_CONVERSATION: Fact = ['conversation', null];

function valuesOf(kind: FactKind, calls: Call[]): Set<string | null> {
  const [shows, valueOf] = FACTS[kind];
  return new Set(calls.filter((call) => isMainAgents(call) && shows(call)).map(valueOf));
}

/** Every fact that some calls show, once each. */
export const factsOf = (calls: Call[]): Fact[] =>
  (Object.keys(FACTS) as FactKind[]).flatMap((kind) =>
    Array.from(valuesOf(kind, calls), (value): Fact => [kind, value]),
  );

/** A call that its own trace does not show to be in the conversation. Facts about the whole session decide. */
export interface Doubt {
  call: Call;
  /** These all hold if the call has the conversation's setup. */
  setup: Fact[];
  answer: Fact;
}

export const factsAbout = ({ setup, answer }: Doubt): Fact[] => [HAS_CONVERSATION, ...setup, answer];

export const isSideCall = ({ setup, answer }: Doubt, holds: (fact: Fact) => boolean): boolean =>
  holds(HAS_CONVERSATION) && !setup.every((fact) => holds(fact)) && !holds(answer);

export function doubtsAbout(all: Call[]): Doubt[] {
  const calls = all.filter(isMainAgents);
  const lastWithTools = new Map(calls.filter(usesTools).map((call) => [call.traceId, call]));
  const conversationTraces = new Set(calls.filter(isInConversation).map((call) => call.traceId));

  /** If the agent's last reply in the trace was a tool call, a later call may be its final answer. */
  function mayBeFinalAnswer(call: Call) {
    const last = lastWithTools.get(call.traceId);
    return last !== undefined && asksForTool(last) && byTime(last, call) < 0;
  }

  return calls.flatMap((call): Doubt[] => {
    if (usesTools(call) || !hasQuestion(call.history?.tail ?? [])) return [];
    const withHistory = hasHistory(call);
    const sharesTrace = (withHistory ? lastWithTools : conversationTraces).has(call.traceId);
    if ((withHistory && !sharesTrace) || mayBeFinalAnswer(call)) return [];
    const answer = withoutWhitespace(lastAnswer(call.output));
    if (answer === '') return [];
    const setup: Fact[] = [[withHistory ? 'modelWithTools' : 'model', modelOf(call)]];
    if (promptOf(call) !== null || sharesTrace)
      setup.push([withHistory ? 'promptWithTools' : 'prompt', promptOf(call)]);
    return [{ call, setup, answer: ['repeatedAnswer', answer] }];
  });
}

/** Finds the side calls among all the steps of a session. */
export function findSideCalls({ calls, callsByTrace }: Steps): Set<Call> {
  const values: Partial<Record<FactKind, Set<string | null>>> = {};
  let witnesses: Call[] | undefined;
  const holds = ([kind, value]: Fact) =>
    (values[kind] ??= valuesOf(kind, (witnesses ??= callsByTrace()))).has(value);
  return new Set(doubtsAbout(calls).flatMap((doubt) => (isSideCall(doubt, holds) ? doubt.call : [])));
}
