import { fillIn } from '../content/values.js';
import type { CallStep, Fragment, OpeningStep, Setup, Step, ToolStep } from '../fragment.js';
import { compareTimes, msBetween } from '../time.js';

export type InTrace<T extends Step> = T & { traceId: string };
export type Call = InTrace<Omit<CallStep, 'setup'>> & { setup: Setup };
export type Tool = InTrace<ToolStep>;
export type Opening = InTrace<OpeningStep>;

export interface Steps {
  calls: Call[];
  tools: Tool[];
  openings: Opening[];
}

/** How long after a call's end another record of it may be written. */
const REPORT_DELAY_MS = 2000;
const NO_SETUP: Setup = { systemPrompt: null, tools: [], parameters: {} };

/** A log's start is worked out from a rounded duration, so its end is what places it. */
export const timeOf = (step: Step): string => (step.spanId === null ? step.end : step.start);

export const byTime = (a: Step, b: Step): number => compareTimes(timeOf(a), timeOf(b));

export const runOf = ({ traceId, run }: InTrace<Step>): string | undefined => run && `${traceId} ${run}`;

export const modelOf = (call: Call): string | null => call.model ?? call.responseModel ?? null;

function isSameCall(call: Call, report: Call): boolean {
  if (compareTimes(call.start, report.end) > 0 && call.spanId !== null) return false;
  if (!call.usage || !report.usage) return modelOf(call) === modelOf(report) && !call.error === !report.error;
  return call.usage.inputTokens === report.usage.inputTokens;
}

/** Some agents report a call on a span and in a log or two. Each source can describe a call once. */
function mergeReports(calls: Call[]): Call[] {
  const sourceOf = (call: Call) => (call.spanId === null ? call.dialect : 'span');
  if (new Set(calls.map(sourceOf)).size < 2) return calls;

  const kept: { call: Call; sources: Set<string> }[] = [];
  for (const call of calls.toSorted((a, b) => compareTimes(a.end, b.end))) {
    const recentFrom =
      kept.findLastIndex((other) => msBetween(other.call.end, call.end) > REPORT_DELAY_MS) + 1;
    const twin = kept.slice(recentFrom).find(({ call: other, sources }) => {
      if (sources.has(sourceOf(call))) return false;
      return call.spanId === null ? isSameCall(other, call) : isSameCall(call, other);
    });
    if (!twin) {
      kept.push({ call, sources: new Set([sourceOf(call)]) });
      continue;
    }
    const [main, report] = call.spanId === null ? [twin.call, call] : [call, twin.call];
    twin.call = fillIn({ ...main, output: main.output.length > 0 ? main.output : report.output }, report);
    twin.sources.add(sourceOf(call));
  }
  return kept.map(({ call }) => call);
}

/** The steps of `fragments`, which are in order, each kind sorted by time. */
export function stepsOf(fragments: Fragment[]): Steps {
  const calls = fragments.flatMap(({ traceId, calls, setups }) =>
    calls.map((call) => ({ ...call, traceId, setup: setups[call.setup] ?? NO_SETUP })),
  );
  return {
    calls: mergeReports(calls).sort(byTime),
    tools: fragments
      .flatMap(({ traceId, tools }) => tools.map((tool) => ({ ...tool, traceId })))
      .sort(byTime),
    openings: fragments
      .flatMap(({ traceId, openings }) => openings.map((opening) => ({ ...opening, traceId })))
      .sort(byTime),
  };
}
