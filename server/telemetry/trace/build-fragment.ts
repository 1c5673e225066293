import { isDeepStrictEqual } from 'node:util';
import { textOf } from '../content/parts.js';
import { asId, asText, firstOf } from '../content/values.js';
import { USER_KEYS } from '../dialects/index.js';
import type { CallStep, Fragment, OpeningStep, Setup, Step } from '../fragment.js';
import { linkOf } from '../inference.js';
import { earliest, latest } from '../time.js';
import type { Calls } from './calls.js';
import { questionIn } from './history.js';
import type { Scope } from './scopes.js';
import { readCall, readOpening, readTool, type ReadCall } from './steps.js';
import type { TraceNode } from './tree.js';

export interface TraceAnalysis {
  traceId: string;
  calls: Calls;
  scopeOf(node: TraceNode): Scope;
}

const RECENT_SETUPS = 8;

function indexOfSetup(setups: Setup[], setup: Setup): number {
  for (let index = setups.length - 1; index >= Math.max(0, setups.length - RECENT_SETUPS); index--) {
    if (isDeepStrictEqual(setups[index], setup)) return index;
  }
  return setups.push(setup) - 1;
}

function compact(read: ReadCall[], setups: Setup[]): CallStep[] {
  let lastQuestion: string | null | undefined;
  return read.map(({ step, setup }) => {
    const question = questionIn(step.history);
    const text = question && textOf(question);
    if (step.history && text === lastQuestion) step.history.question = undefined;
    lastQuestion = text;
    return Object.assign(step, { setup: indexOfSetup(setups, setup) });
  });
}

function readOpenings(nodes: TraceNode[], trace: TraceAnalysis, calls: CallStep[], tools: Step[]) {
  const usedRuns = new Set([...calls, ...tools].map((step) => step.run));
  const mainCalls = calls.filter((call) => !call.subAgent && !call.isEmbedding);
  const askedRuns = new Set(mainCalls.filter((call) => questionIn(call.history)).map((call) => call.run));
  const lastCalls = new Map(mainCalls.map((call) => [call.run, call]));

  return nodes.flatMap((node): OpeningStep[] => {
    if (node.reading.kind === 'prompt') return [readOpening(node, { question: true, answer: true })];
    const run = node.span?.span_id;
    if (trace.scopeOf(node).run !== node || (!usedRuns.has(run) && trace.calls.ancestors.has(node)))
      return [];
    const needed = { question: !askedRuns.has(run), answer: !lastCalls.get(run)?.output.length };
    const opening = readOpening(node, needed);
    const isAgent = node.reading.kind === 'agent';
    const standsAlone = isAgent
      ? (opening.question ?? opening.answer ?? opening.error)
      : opening.question && opening.answer;
    return usedRuns.has(run) || standsAlone ? [opening] : [];
  });
}

/** A tool span directly within another is the same call seen again, or a detail of how it was carried out. */
const isToolCall = (node: TraceNode, { tool, delegate }: Scope) =>
  node.reading.kind === 'tool' &&
  (!tool || (delegate !== undefined && tool.reading.name !== node.reading.name));

export interface Members {
  sessionId: string | null;
  /** In order of time. */
  nodes: TraceNode[];
  /** Of the session's logs. */
  logTimes: string[];
  resource: TraceNode['attributes'];
}

/** Null when there is neither a session id nor any sign of a conversation. */
export function buildFragment(trace: TraceAnalysis, members: Members): Fragment | null {
  const { sessionId, nodes, logTimes } = members;
  const { traceId, scopeOf } = trace;
  const read = nodes
    .filter((node) => trace.calls.nodes.has(node))
    .map((node) => {
      const call = readCall(node, scopeOf(node), sessionId === null);
      if (trace.calls.countedElsewhere.has(node)) call.step.isCountedElsewhere = true;
      return call;
    });
  const setups: Setup[] = [];
  const calls = compact(read, setups);
  const tools = nodes
    .filter((node) => isToolCall(node, scopeOf(node)))
    .map((node) => readTool(node, scopeOf(node)));
  const openings = readOpenings(nodes, trace, calls, tools);
  const hasConversation = calls.some((call) => !call.isEmbedding) || openings.length + tools.length > 0;
  if (sessionId === null && !hasConversation) return null;

  const worker = nodes.find((node) => trace.calls.nodes.has(node)) ?? nodes[0];
  const service = asText((worker?.span?.resource_attributes ?? members.resource)['service.name']) ?? null;
  const userOf = (node: TraceNode) => firstOf(node.attributes, USER_KEYS, asId);
  const named = nodes.find(userOf);
  const userId = (named && userOf(named)) ?? null;
  const start = earliest([...nodes.map((node) => node.start), ...logTimes]);
  return {
    traceId,
    sessionId,
    link: sessionId === null ? linkOf({ traceId, start, service, userId }, read) : null,
    startTimeUnixNano: start,
    endTimeUnixNano: latest([...nodes.map((node) => node.end), ...logTimes]),
    service,
    userId,
    dialects: [...new Set(nodes.flatMap((node) => node.dialect ?? []))],
    setups,
    calls,
    tools,
    openings,
  };
}
