import { isDeepStrictEqual } from 'node:util';
import { textOf } from '../content/parts.js';
import { fillMissing } from '../content/values.js';
import { withoutWhitespace } from '../fingerprint.js';
import type { CallStep, Fragment, OpeningStep, RetrievalStep, Setup, Step, ToolStep } from '../fragment.js';
import { compareTimes, msBetween } from '../time.js';
import { lastAnswer, partsFrom } from '../trace/history.js';
import { asPlayed, GATEWAY_SCOPE, mergePlayed, withGatewayCalls } from './gateway-calls.js';

/** Where a record is kept: its trace, and its place in the fragment's list of its kind. */
export interface StepRef {
  traceId: string;
  index: number;
}

export type InTrace<T extends Step> = T &
  StepRef & {
    /** If the step had several records: all of them, in the order in which they were merged. */
    records?: StepRef[];
  };
export type Call = InTrace<Omit<CallStep, 'setup'>> & {
  setup: Setup;
  /** The duplicate records that were merged into this call, if there were several. */
  reports?: Call[];
  /** For a call that passed the gateway: the trace of the turn that Lockstep was playing. */
  playedIn?: string;
};
export type Tool = InTrace<ToolStep>;
export type Opening = InTrace<OpeningStep>;
export type Retrieval = InTrace<RetrievalStep>;

export interface Steps {
  calls: Call[];
  /** The calls as each trace has them by itself, before records in different traces are merged. */
  callsByTrace(): Call[];
  tools: Tool[];
  openings: Opening[];
  retrievals: Retrieval[];
}

/** How long after a call's end another record of it may be written. */
export const REPORT_DELAY_MS = 2000;
const MAX_CALLS_BETWEEN_REPORTS = 50;
const NO_SETUP: Setup = { systemPrompt: null, tools: [], parameters: {} };

/** The time to sort a step by. A log's start is computed from a rounded duration, so its end is used. */
export const timeOf = (step: Step): string => (step.spanId === null ? step.end : step.start);

export const byTime = (a: Step, b: Step): number => compareTimes(timeOf(a), timeOf(b));

export const invocationKeyOf = ({ traceId, run }: InTrace<Step>): string | undefined =>
  run && `${traceId} ${run}`;

export const openingKey = ({ traceId, spanId }: Opening): string => `${traceId} ${spanId}`;

export const modelOf = (call: Call): string | null => call.model ?? call.responseModel ?? null;

export const recordsOf = (step: InTrace<Step>): StepRef[] => step.records ?? [step];

const passedGateway = ({ reporter }: Call) => reporter === GATEWAY_SCOPE;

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
      records: [...recordsOf(a), b],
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
  const merged: { first: Call; call: Call; reporters: Set<string> }[] = [];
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
    } else merged.push({ first: call, call, reporters: new Set([call.reporter]) });
  }
  // The order stays as it was, so that it does not depend on whether other calls had other reporters.
  const byFirst = new Map(merged.map(({ first, call }) => [first, call]));
  return calls.flatMap((call) => byFirst.get(call) ?? []);
}

/** Completes `tool`, in place, from another record of it. */
export const mergeTools = (tool: Tool, other: Tool): Tool =>
  Object.assign(fillMissing(tool, other), { records: [...recordsOf(tool), other] });

/** Merges the records of a call once more, given in the order of its `records`. */
export function mergeCalls(records: Call[]): Call {
  const own = records.filter((call) => !passedGateway(call));
  const passed = records.find(passedGateway);
  if (!passed) return own.reduce(merge);
  return own.length > 0 ? mergePlayed(own.reduce(merge), asPlayed(passed)) : asPlayed(passed);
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
      mergeTools(first.tool, tool);
      first.reporters.add(tool.reporter);
    }
  }
  return kept.map(({ tool }) => tool);
}

const inTrace = <T extends Step>({ traceId }: Fragment, steps: T[], index: number): InTrace<T> =>
  Object.assign({ traceId, index }, steps[index]);

export const callAt = (fragment: Fragment, index: number): Call =>
  Object.assign(inTrace(fragment, fragment.calls, index), {
    setup: fragment.setups[fragment.calls[index]!.setup] ?? NO_SETUP,
  });
export const toolAt = (fragment: Fragment, index: number): Tool => inTrace(fragment, fragment.tools, index);
export const openingAt = (fragment: Fragment, index: number): Opening =>
  inTrace(fragment, fragment.openings, index);
export const retrievalAt = (fragment: Fragment, index: number): Retrieval =>
  inTrace(fragment, fragment.retrievals ?? [], index);

function collect<T>(
  fragments: Fragment[],
  list: 'calls' | 'tools' | 'openings' | 'retrievals',
  stepAt: (fragment: Fragment, index: number) => T,
): T[] {
  const steps: T[] = [];
  for (const fragment of fragments) fragment[list]?.forEach((_, at) => steps.push(stepAt(fragment, at)));
  return steps;
}

export function callsOf(fragments: Fragment[]): Call[] {
  const calls = collect(fragments, 'calls', callAt);
  const own = mergeReports(calls.filter((call) => !passedGateway(call)));
  return withGatewayCalls(own, calls.filter(passedGateway)).sort(byTime);
}

export const spansTraces = ({ traceId, records }: InTrace<Step>): boolean =>
  records?.some((record) => record.traceId !== traceId) ?? false;

/** Collects the steps of sorted `fragments`, with duplicates merged and each list sorted by time. */
export function stepsOf(fragments: Fragment[]): Steps {
  const calls = callsOf(fragments);
  return {
    calls,
    callsByTrace: () => (calls.some(spansTraces) ? fragments.flatMap((it) => callsOf([it])) : calls),
    tools: withoutRepeatedTools(collect(fragments, 'tools', toolAt).sort(byTime)),
    retrievals: collect(fragments, 'retrievals', retrievalAt).sort(byTime),
    openings: collect(fragments, 'openings', openingAt).sort(byTime),
  };
}
