import { isDeepStrictEqual } from 'node:util';
import { textOf } from '../content/parts.js';
import { fillMissing } from '../content/values.js';
import { withoutWhitespace } from '../fingerprint.js';
import type { CallStep, Fragment, OpeningStep, RetrievalStep, Setup, Step, ToolStep } from '../fragment.js';
import { compareTimes, msBetween } from '../time.js';
import { lastAnswer, partsFrom } from '../trace/history.js';
import { GATEWAY_SCOPE, withGatewayCalls } from './gateway-calls.js';

export type InTrace<T extends Step> = T & { traceId: string };
export type Call = InTrace<Omit<CallStep, 'setup'>> & {
  setup: Setup;
  /** The duplicate records that were merged into this call, if there were several. */
  reports?: Call[];
  /** For a call that passed the gateway: the trace of the turn that Lockstep was playing. */
  playedIn?: string;
};
export type Tool = InTrace<ToolStep>;
export type Opening = InTrace<OpeningStep>;

export interface Steps {
  calls: Call[];
  tools: Tool[];
  openings: Opening[];
  retrievals: InTrace<RetrievalStep>[];
}

/** How long after a call's end another record of it may be written. */
const REPORT_DELAY_MS = 2000;
const MAX_CALLS_BETWEEN_REPORTS = 50;
const NO_SETUP: Setup = { systemPrompt: null, tools: [], parameters: {} };

/** The time to sort a step by. A log's start is computed from a rounded duration, so its end is used. */
export const timeOf = (step: Step): string => (step.spanId === null ? step.end : step.start);

export const byTime = (a: Step, b: Step): number => compareTimes(timeOf(a), timeOf(b));

export const invocationKeyOf = ({ traceId, run }: InTrace<Step>): string | undefined =>
  run && `${traceId} ${run}`;

export const modelOf = (call: Call): string | null => call.model ?? call.responseModel ?? null;

const overlaps = (a: Step, b: Step) => compareTimes(a.start, b.end) < 0 && compareTimes(b.start, a.end) < 0;

/** What is new in a call, in a form that does not depend on who recorded it. */
const contentOf = ({ history, output }: Call) => [
  withoutWhitespace(textOf(partsFrom(history?.tail ?? [], 'user'))),
  withoutWhitespace(lastAnswer(output)),
  partsFrom(output, 'assistant')
    .flatMap((part) => (part.type === 'tool_call' ? part.name : []))
    .join(),
];

/** Libraries lose parts of a streamed reply, so what one record lacks is no disagreement. */
function haveSameContent(a: Call, b: Call): boolean {
  const [ours, theirs] = [contentOf(a), contentOf(b)];
  return ours[0] === theirs[0] && ours.every((text, at) => !text || !theirs[at] || text === theirs[at]);
}

/** One instrumentation may record the requested model, and another the dated one that answered. */
const undated = (call: Call) => modelOf(call)?.replace(/^.*\/|-(?:\d{4}-\d\d-\d\d|\d{8}|\d{4})$/g, '');

function isSameCall(a: Call, b: Call): boolean {
  const isLate = (report: Call, call: Call) =>
    report.spanId === null && compareTimes(call.start, report.end) <= 0;
  if (!overlaps(a, b) && !isLate(a, b) && !isLate(b, a)) return false;
  if (a.usage && b.usage) {
    const isLogged = a.spanId === null || b.spanId === null;
    // When a call has two logs, only one of them counts reasoning as output.
    return (
      a.usage.inputTokens === b.usage.inputTokens &&
      (isLogged || a.usage.outputTokens === b.usage.outputTokens)
    );
  }
  return (
    undated(a) === undated(b) && !a.error === !b.error && (!a.history || !b.history || haveSameContent(a, b))
  );
}

function merge(a: Call, b: Call): Call {
  const weight = ({ history, spanId, run }: Call) =>
    2 * Number(history !== undefined) + 2 * Number(spanId !== null) + Number(run !== undefined);
  const [main, other] = weight(a) >= weight(b) ? [a, b] : [b, a];
  const usage = main.usage && other.usage ? fillMissing({ ...main.usage }, other.usage) : undefined;
  return fillMissing(
    {
      ...main,
      usage: usage ?? main.usage,
      output: main.output.length > 0 ? main.output : other.output,
      reports: [main, other].flatMap((call) => call.reports ?? call),
    },
    other,
  );
}

/**
 * Merges duplicate records of a call. Two instrumentations can both record it, or it can appear in a span and
 * in one or two logs. No instrumentation records a call twice, so records from the same one are never merged.
 */
function mergeReports(calls: Call[]): Call[] {
  if (calls.every((call) => call.reporter === calls[0]?.reporter)) return calls;
  const merged: { call: Call; reporters: Set<string> }[] = [];
  for (const call of calls.toSorted((a, b) => compareTimes(a.end, b.end))) {
    const duplicate = merged
      .slice(-MAX_CALLS_BETWEEN_REPORTS)
      .find(
        (other) =>
          !other.reporters.has(call.reporter) &&
          msBetween(other.call.end, call.end) <= REPORT_DELAY_MS &&
          isSameCall(other.call, call),
      );
    if (duplicate) {
      duplicate.call = merge(duplicate.call, call);
      duplicate.reporters.add(call.reporter);
    } else merged.push({ call, reporters: new Set([call.reporter]) });
  }
  return merged.map(({ call }) => call);
}

/** Drops a tool's span if another instrumentation has one for the same call. `tools` are sorted by time. */
function withoutRepeatedTools(tools: Tool[]): Tool[] {
  if (tools.every((tool) => tool.reporter === tools[0]?.reporter)) return tools;
  const kept: { tool: Tool; reporters: Set<string | undefined> }[] = [];
  for (const tool of tools) {
    const isSame = (other: Tool) =>
      other.name === tool.name &&
      other.spanId !== null &&
      overlaps(other, tool) &&
      (other.id && tool.id
        ? other.id === tool.id
        : isDeepStrictEqual(other.input ?? tool.input, tool.input ?? other.input));
    const first = kept
      .slice(-MAX_CALLS_BETWEEN_REPORTS)
      .find((other) => tool.spanId !== null && !other.reporters.has(tool.reporter) && isSame(other.tool));
    if (!first) kept.push({ tool, reporters: new Set([tool.reporter]) });
    else {
      fillMissing(first.tool, tool);
      first.reporters.add(tool.reporter);
    }
  }
  return kept.map(({ tool }) => tool);
}

/** Collects the steps of sorted `fragments`, with duplicates merged and each list sorted by time. */
export function stepsOf(fragments: Fragment[]): Steps {
  const calls = fragments.flatMap(({ traceId, calls, setups }) =>
    calls.map((call) => Object.assign({}, call, { traceId, setup: setups[call.setup] ?? NO_SETUP })),
  );
  const passedGateway = ({ reporter }: Call) => reporter === GATEWAY_SCOPE;
  const own = mergeReports(calls.filter((call) => !passedGateway(call)));
  return {
    calls: withGatewayCalls(own, calls.filter(passedGateway)).sort(byTime),
    tools: withoutRepeatedTools(
      fragments.flatMap(({ traceId, tools }) => tools.map((tool) => ({ traceId, ...tool }))).sort(byTime),
    ),
    retrievals: fragments
      .flatMap(({ traceId, retrievals = [] }) => retrievals.map((retrieval) => ({ traceId, ...retrieval })))
      .sort(byTime),
    openings: fragments
      .flatMap(({ traceId, openings }) => openings.map((opening) => ({ traceId, ...opening })))
      .sort(byTime),
  };
}
