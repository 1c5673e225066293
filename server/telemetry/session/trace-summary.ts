import type { FragmentHead } from '../fragment.js';
import { compareText, compareTimes, earliestPlausible, latest } from '../time.js';

type Place = Pick<FragmentHead, 'startTimeUnixNano' | 'traceId'>;

export const byStart = (a: Place, b: Place): number =>
  compareTimes(a.startTimeUnixNano, b.startTimeUnixNano) || compareText(a.traceId, b.traceId);

/** A session takes each of these from its earliest trace that has it. Only `service` may be null there. */
const FIRSTS = ['service', 'userId', 'environment', 'release'] as const;

/** What a session's traces say about it, apart from their steps. They can be added in any order. */
export interface TraceSummary {
  start?: string;
  end: string;
  isNamed: boolean;
  dialects: string[];
  firsts: Partial<Record<(typeof FIRSTS)[number], Place & { value: string | null }>>;
}

const has = (head: FragmentHead, key: (typeof FIRSTS)[number]) => key === 'service' || Boolean(head[key]);

export function addTrace(summary: TraceSummary, head: FragmentHead): void {
  const { startTimeUnixNano, traceId } = head;
  summary.start = earliestPlausible([startTimeUnixNano, summary.start ?? startTimeUnixNano]);
  summary.end = latest([summary.end, head.endTimeUnixNano]);
  summary.isNamed ||= head.sessionId !== null;
  for (const dialect of head.dialects)
    if (!summary.dialects.includes(dialect)) summary.dialects.push(dialect);
  for (const key of FIRSTS) {
    const first = summary.firsts[key];
    if (has(head, key) && (!first || byStart(head, first) <= 0))
      summary.firsts[key] = { startTimeUnixNano, traceId, value: head[key] ?? null };
  }
}

export function summarizeTraces(heads: Iterable<FragmentHead>): TraceSummary {
  const summary: TraceSummary = { end: '0', isNamed: false, dialects: [], firsts: {} };
  for (const head of heads) addTrace(summary, head);
  return summary;
}

/** Whether adding `after` to a summary leaves nothing of `before` in it. That is so when a trace merely grows. */
export function supersedes(after: FragmentHead, before: FragmentHead): boolean {
  const start = after.startTimeUnixNano;
  return (
    byStart(after, before) <= 0 &&
    earliestPlausible([start, before.startTimeUnixNano]) === start &&
    compareTimes(after.endTimeUnixNano, before.endTimeUnixNano) >= 0 &&
    (after.sessionId !== null || before.sessionId === null) &&
    before.dialects.every((dialect) => after.dialects.includes(dialect)) &&
    FIRSTS.every((key) => has(after, key) || !has(before, key))
  );
}

/** Whether a trace only ends later than it did, which changes nothing else in its session. */
export const onlyEndsLater = (after: FragmentHead, before: FragmentHead): boolean =>
  supersedes(after, before) &&
  supersedes({ ...before, endTimeUnixNano: after.endTimeUnixNano }, after) &&
  FIRSTS.every((key) => after[key] === before[key]);
