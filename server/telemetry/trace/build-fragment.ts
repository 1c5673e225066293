import { isDeepStrictEqual } from 'node:util';
import { textOf } from '../content/parts.js';
import { asId, asText, firstOf } from '../content/values.js';
import { deploymentOf } from '../deployment.js';
import { USER_KEYS } from '../dialects/index.js';
import type { CallStep, Fragment, OpeningStep, Setup, Step } from '../fragment.js';
import { linkOf } from '../infer-sessions.js';
import { earliestPlausible, latest } from '../time.js';
import type { TraceCalls } from './find-calls.js';
import { questionIn } from './history.js';
import { readCall, readOpening, readTool, type ParsedCall } from './read-steps.js';
import { readRetrievals } from './retrievals.js';
import type { Scope } from './scopes.js';
import type { TraceNode } from './tree.js';
import { addTypedInput } from './typed-input.js';
import { markObservations } from './untyped-messages.js';

export interface TraceAnalysis {
  traceId: string;
  calls: TraceCalls;
  scopeOf(node: TraceNode): Scope;
}

/** How many of the latest setups are searched for an equal one. */
const RECENT_SETUPS = 8;

function indexOfSetup(setups: Setup[], setup: Setup): number {
  for (let index = setups.length - 1; index >= Math.max(0, setups.length - RECENT_SETUPS); index--) {
    if (isDeepStrictEqual(setups[index], setup)) return index;
  }
  return setups.push(setup) - 1;
}

/** Shrinks calls for storage: a setup becomes an index into `setups`, and a repeated question is dropped. */
function compact(parsedCalls: ParsedCall[], setups: Setup[]): CallStep[] {
  let lastQuestion: string | null | undefined;
  return parsedCalls.map(({ step, setup }) => {
    const question = questionIn(step.history);
    const text = question && textOf(question);
    if (step.history && text === lastQuestion) step.history.question = undefined;
    lastQuestion = text;
    return Object.assign(step, { setup: indexOfSetup(setups, setup) });
  });
}

/** Reads prompt logs, and the invocations that contain steps or hold an exchange of their own. */
function readOpenings(nodes: TraceNode[], trace: TraceAnalysis, calls: CallStep[], tools: Step[]) {
  const usedInvocations = new Set([...calls, ...tools].map((step) => step.run));
  const mainCalls = calls.filter((call) => !call.subAgent && !call.isEmbedding);
  const invocationsWithQuestion = new Set(
    mainCalls.filter((call) => questionIn(call.history)).map((call) => call.run),
  );
  const lastCalls = new Map(mainCalls.map((call) => [call.run, call]));

  return nodes.flatMap((node): OpeningStep[] => {
    if (node.parsed.kind === 'prompt') return [readOpening(node, { question: true, answer: true })];
    const spanId = node.span?.span_id;
    if (
      trace.scopeOf(node).invocation !== node ||
      (!usedInvocations.has(spanId) && trace.calls.ancestors.has(node))
    )
      return [];
    const needed = {
      question: !invocationsWithQuestion.has(spanId),
      answer: !lastCalls.get(spanId)?.output.length,
      argument: usedInvocations.has(spanId) || node.parsed.kind === 'agent',
    };
    const opening = readOpening(node, needed);
    const isAgent = node.parsed.kind === 'agent';
    const standsAlone = isAgent
      ? (opening.question ?? opening.answer ?? opening.error)
      : opening.question && opening.answer;
    return usedInvocations.has(spanId) || standsAlone ? [opening] : [];
  });
}

/**
 * A tool span directly inside another tool span is not a new call. It is a duplicate, or an internal step.
 */
const isToolCall = (node: TraceNode, { tool, delegate }: Scope) =>
  node.parsed.kind === 'tool' && (!tool || (delegate !== undefined && tool.parsed.name !== node.parsed.name));

/** The records of one trace that belong to one session. */
export interface SessionRecords {
  sessionId: string | null;
  /** Sorted by time. */
  nodes: TraceNode[];
  /** The times of the session's logs. */
  logTimes: string[];
  resource: TraceNode['attributes'];
}

/** Returns null if the records have no session id and show no sign of a conversation. */
export function buildFragment(trace: TraceAnalysis, records: SessionRecords): Fragment | null {
  const { sessionId, nodes, logTimes } = records;
  const { traceId, scopeOf } = trace;
  const callNodes = nodes.filter((node) => trace.calls.nodes.has(node));
  const parsedCalls = callNodes.map((node) => {
    const call = readCall(node, scopeOf(node), sessionId === null);
    if (trace.calls.countedElsewhere.has(node)) call.step.isCountedElsewhere = true;
    return call;
  });
  const setups: Setup[] = [];
  const calls = compact(parsedCalls, setups);
  const tools = nodes
    .filter((node) => isToolCall(node, scopeOf(node)))
    .map((node) => readTool(node, scopeOf(node)));
  const retrievals = readRetrievals(nodes, scopeOf);
  const isMain = ({ subAgent }: Step) => !subAgent;
  markObservations(
    calls.filter((call) => isMain(call) && !call.isEmbedding),
    tools.filter(isMain),
  );
  addTypedInput(callNodes, calls, retrievals);
  const openings = readOpenings(nodes, trace, calls, tools);
  // An MCP server traces its side of a tool call, often apart from the agent's trace.
  const isServerOnly = nodes.every(
    ({ parsed, attributes }) => parsed.kind !== 'tool' || 'mcp.method.name' in attributes,
  );
  const hasConversation = calls.some((call) => !call.isEmbedding) || openings.length > 0 || !isServerOnly;
  if (sessionId === null && !hasConversation) return null;

  const mainNode = callNodes[0] ?? nodes[0];
  const resource = mainNode?.span?.resource_attributes ?? records.resource;
  const service = asText(resource['service.name']) ?? null;
  const userOf = (node: TraceNode) => firstOf(node.attributes, USER_KEYS, asId);
  const userNode = nodes.find(userOf);
  const userId = (userNode && userOf(userNode)) ?? null;
  const end = latest([...nodes.map((node) => node.end), ...logTimes]);
  const start = earliestPlausible([...nodes.map((node) => node.start), ...logTimes]);
  return {
    traceId,
    sessionId,
    link: sessionId === null ? linkOf({ traceId, start, end, service, userId }, parsedCalls) : null,
    startTimeUnixNano: start,
    endTimeUnixNano: end,
    service,
    userId,
    ...deploymentOf([...nodes.map((node) => node.attributes), resource]),
    dialects: [...new Set(nodes.flatMap((node) => node.dialect ?? []))],
    setups,
    calls,
    tools,
    openings,
    ...(retrievals.length > 0 && { retrievals }),
  };
}
