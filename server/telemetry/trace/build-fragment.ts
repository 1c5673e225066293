import { isDeepStrictEqual } from 'node:util';
import type { Part } from '../../../src/lib/protocol/conversation.js';
import { textOf } from '../content/parts.js';
import { toText, type MaybeJson } from '../content/values.js';
import { fingerprint, withoutWhitespace } from '../fingerprint.js';
import type {
  CallStep,
  FragmentHead,
  FragmentSteps,
  OpeningStep,
  RetrievalStep,
  Setup,
  ToolStep,
} from '../fragment.js';
import { compareTimes } from '../time.js';
import type { Analysis } from './analyse.js';
import type { ContentReader } from './content.js';
import { addLogToHead, addNodeToHead, headOf, type HeadState } from './head.js';
import { hasQuestion, lastAnswer, partsFrom, questionIn } from './history.js';
import { addToLink, linkOf, type LinkState } from './link.js';
import { readOpening, readTool, type ParsedCall } from './read-steps.js';
import type { Reading } from './reading.js';
import { readRetrieval } from './retrievals.js';
import type { Scope } from './scopes.js';
import type { TreeNode } from './tree.js';
import { enterWrappers, findTypedInput, searchOf, type Search } from './typed-input.js';
import { continuation, GUESSES } from './untyped-messages.js';

/** How many of the latest setups are searched for an equal one. */
const RECENT_SETUPS = 8;
const RECENT_SEARCHES = 10;
/** A shorter result could be in a user's message by chance. */
const MIN_RESULT_CHARS = 8;

/** What a session's records in the earlier segments of a trace pass on to the later ones. */
export interface FragmentState {
  sessionId: string | null;
  head: HeadState;
  link: LinkState;
  /** A model or a tool was called. */
  hasCalls?: boolean;
  /** The fingerprint of the last call's question. Null if that has no text. */
  question?: string | null;
  /** The main agent's last call. */
  previous?: { run?: string; usedApi: boolean; answer: string | null };
  /** A tool of the main agent has run since that call. */
  hasToolsSince?: boolean;
  searches: Search[];
}

export const emptyFragmentState = (sessionId: string | null): FragmentState => ({
  sessionId,
  head: { dialects: [] },
  link: { conversations: new Map() },
  searches: [],
});

export interface TraceContext {
  analysis: Analysis;
  calls: Map<TreeNode, ParsedCall>;
  reader: ContentReader;
}

const recentSetups: Setup[] = [];

/** Returns one object for equal setups, so that a repeated one is compared, copied and encoded once. */
function intern(setup: Setup): Setup {
  const known = recentSetups.findLast(
    ({ systemPrompt, tools, parameters }) =>
      systemPrompt === setup.systemPrompt &&
      (tools === setup.tools || isDeepStrictEqual(tools, setup.tools)) &&
      isDeepStrictEqual(parameters, setup.parameters),
  );
  if (!known && recentSetups.push(setup) > RECENT_SETUPS) recentSetups.shift();
  return known ?? setup;
}

/** A tool span directly inside another tool span is not a new call. It is a duplicate, or an internal step. */
const isToolCall = (node: TreeNode, { tool, delegate }: Scope) =>
  node.parsed.kind === 'tool' && (!tool || (delegate !== undefined && tool.parsed.name !== node.parsed.name));

const usesApi = (parts: Part[]) => parts.some(({ type }) => type === 'tool_call');

function isQuoted(output: MaybeJson, text: string): boolean {
  const result = withoutWhitespace(toText(output === undefined ? '' : output));
  return result.length >= MIN_RESULT_CHARS && text.includes(result);
}

/** Reads the steps of one session in one trace, a segment at a time and in order. */
export class FragmentBuilder {
  /** A call may quote a tool of a segment that this builder was not given. */
  needsEarlierTools = false;
  /** The main agent's tools and the searches that no call has followed yet, latest first. */
  #tools: { step: ToolStep; node: TreeNode }[] = [];
  #retrievals: RetrievalStep[] = [];
  /** The tools that began before the next call. */
  #toolsSince: { step: ToolStep; node: TreeNode }[] = [];
  #hasUnseenTools: boolean | undefined;
  readonly #trace: TraceContext;

  constructor(
    readonly state: FragmentState,
    trace: TraceContext,
  ) {
    this.#trace = trace;
    this.#hasUnseenTools = state.hasToolsSince;
  }

  /** `nodes` are sorted by time. The openings are left for `readOpeningOf`. */
  add(nodes: TreeNode[], logs: Reading[]): FragmentSteps {
    const { state } = this;
    const { analysis, calls, reader } = this.#trace;
    const steps: FragmentSteps = { setups: [], calls: [], tools: [], openings: [] };
    for (const log of logs) addLogToHead(state.head, log);
    for (const node of nodes) {
      addNodeToHead(state.head, node, calls.has(node));
      const { kind } = node.parsed;
      const scope = analysis.scopes.of(node);
      // An MCP server traces its side of a tool call, often apart from the agent's trace.
      if (kind === 'tool' && !node.record.isMcp) state.hasCalls = true;
      if (isToolCall(node, scope)) {
        const step = readTool(node, scope, reader);
        steps.tools.push(step);
        if (!step.subAgent) this.#tools.push({ step, node });
        if (scope.invocation) scope.invocation.sealed.hasSteps = true;
      }
      const retrieval = readRetrieval(node, scope, reader);
      if (retrieval) (steps.retrievals ??= []).push(retrieval);
    }
    this.#tools.reverse();
    this.#retrievals = steps.retrievals?.toReversed() ?? [];

    const setups = new Map<Setup, number>();
    for (const node of nodes) {
      const call = calls.get(node);
      if (!call) continue;
      const setup = intern(call.setup);
      if (!setups.has(setup)) setups.set(setup, steps.setups.push(setup) - 1);
      call.step.setup = setups.get(setup)!;
      steps.calls.push(call.step);
      this.#addCall(node, call);
    }
    this.#advance();
    return steps;
  }

  head(traceId: string): FragmentHead {
    const { head, link, sessionId } = this.state;
    const fields = headOf(head, traceId, sessionId);
    return { ...fields, link: sessionId === null ? linkOf(link, fields) : null };
  }

  /** Passes the tools and searches that began up to `time`, or all of them. */
  #advance(time?: string): void {
    const hasBegun = (step?: { start: string }) => step && (!time || compareTimes(step.start, time) <= 0);
    while (hasBegun(this.#tools.at(-1)?.step)) {
      this.#toolsSince.push(this.#tools.pop()!);
      this.state.hasToolsSince = true;
    }
    while (hasBegun(this.#retrievals.at(-1)))
      this.state.searches = [...this.state.searches, searchOf(this.#retrievals.pop()!)].slice(
        -RECENT_SEARCHES,
      );
  }

  #addCall(node: TreeNode, call: ParsedCall): void {
    const { state } = this;
    const { step } = call;
    const { analysis, reader } = this.#trace;
    const { invocation } = analysis.scopes.of(node);
    if (invocation) invocation.sealed.hasSteps = true;
    if (analysis.calls.countedElsewhere.has(node)) step.isCountedElsewhere = true;
    if (!step.isEmbedding) state.hasCalls = true;
    addToLink(state.link, call);
    this.#dropRepeatedQuestion(step);
    if (step.subAgent || step.isEmbedding) return;

    this.#advance(step.start);
    this.#markObservation(step);
    if (step.history && hasQuestion(step.history.tail)) {
      const answer = state.previous?.answer;
      const isLaterTurn =
        !!answer && withoutWhitespace(answer) === withoutWhitespace(textOf(step.history.prior ?? []));
      step.typed = findTypedInput(step, enterWrappers(node, isLaterTurn), state.searches, reader);
    }
    if (invocation) {
      invocation.sealed.hasQuestion ||= questionIn(step.history) !== undefined;
      invocation.sealed.hasAnswer = step.output.length > 0;
    }
    const usedApi = usesApi(partsFrom(step.output, 'assistant'));
    state.previous = { run: step.run, usedApi, answer: lastAnswer(step.output) };
    state.hasToolsSince = this.#hasUnseenTools = false;
    this.#toolsSince = [];
  }

  #dropRepeatedQuestion({ history }: CallStep): void {
    const parts = questionIn(history);
    const text = parts && textOf(parts);
    const question = typeof text === 'string' ? fingerprint(text) : text;
    if (history && question === this.state.question) history.question = undefined;
    this.state.question = question;
  }

  /**
   * Finds an observation in any wording: the model asked for no tool through its API, yet a tool ran before the next
   * call, whose new user message holds the result.
   */
  #markObservation(call: CallStep): void {
    const { previous, hasToolsSince } = this.state;
    const { history } = call;
    if (!hasToolsSince || !previous || previous.run !== call.run || !history?.prior) return;
    const usedApi = previous.usedApi || usesApi(history.prior);
    if (usedApi || !hasQuestion(history.tail) || history.tail.some(({ role }) => role === 'tool')) return;
    const text = withoutWhitespace(textOf(partsFrom(history.tail, 'user')));
    const quotes = ({ step, node }: { step: ToolStep; node: TreeNode }) =>
      step.large
        ? this.#trace.reader.view(node.parsed.output, `quoted ${fingerprint(text)}`, (raw) => ({
            is: isQuoted(raw, text),
          })).is
        : isQuoted(step.output, text);
    if (this.#toolsSince.some(quotes)) {
      history.tail = [continuation()];
      call.guesses = [...(call.guesses ?? []), GUESSES.observation];
    } else if (this.#hasUnseenTools) this.needsEarlierTools = true;
  }
}

/**
 * Reads a prompt log, or an invocation that contains steps or holds an exchange of its own. Call it once all the
 * steps are added.
 */
export function readOpeningOf(node: TreeNode, { analysis, reader }: TraceContext): OpeningStep | undefined {
  const { kind } = node.parsed;
  if (kind === 'prompt') return readOpening(node, { question: true, answer: true }, reader);
  const { hasSteps = false, hasQuestion, hasAnswer } = node.sealed;
  if (analysis.scopes.of(node).invocation !== node || (!hasSteps && analysis.calls.below.has(node)))
    return undefined;
  const isAgent = kind === 'agent';
  const needed = { question: !hasQuestion, answer: !hasAnswer, argument: hasSteps || isAgent };
  const opening = readOpening(node, needed, reader);
  const { question, answer, error } = opening;
  return hasSteps || (isAgent ? (question ?? answer ?? error) : question && answer) ? opening : undefined;
}
