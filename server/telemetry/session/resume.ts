// Says which turns a change to a session leaves as they are, and what it takes to go on drafting after them.
// Times here are whole milliseconds. Rounding makes more of them equal, and equal times always count as affected.

import type { Fragment, Step } from '../fragment.js';
import { toMs } from '../time.js';
import type { KnownTurn } from './draft-turns.js';
import { isCall, type TurnDraft } from './draft.js';
import { GATEWAY_SCOPE } from './gateway-calls.js';
import { recordsOf, REPORT_DELAY_MS, spansTraces, timeOf, type Steps } from './steps.js';
import { tracesOf } from './turn-plan.js';

const msOf = (time: string) => Math.floor(toMs(time));

/** The time over which a fragment's steps can affect those of other traces. */
export interface Reach {
  firstMs: number;
  lastMs: number;
}

/** Null for a fragment without steps. Calls and tools reach to their ends, where other records of them may be. */
export function reachOf({ calls, tools, openings, retrievals = [] }: Fragment): Reach | null {
  let [firstMs, lastMs] = [Infinity, -Infinity];
  function add(step: Step, last: string) {
    const times = [msOf(step.start), msOf(timeOf(step))];
    firstMs = Math.min(firstMs, ...times);
    lastMs = Math.max(lastMs, ...times, msOf(last));
  }
  for (const step of [...calls, ...tools]) add(step, step.end);
  for (const step of [...openings, ...retrievals]) add(step, step.start);
  return firstMs === Infinity ? null : { firstMs, lastMs };
}

/** Up to two of the instrumentations that have recorded a session's calls, and of those for its tools. */
export type Reporters = Record<'calls' | 'tools', string[]>;

export function addReporters(reporters: Reporters, fragment: Fragment): void {
  for (const list of ['calls', 'tools'] as const) {
    const known = reporters[list];
    for (const { reporter = '' } of fragment[list])
      if (known.length < 2 && !known.includes(reporter)) known.push(reporter);
  }
}

/** The gateway's records are paired with the agent's over the whole session, so such a session has no settled turns. */
export const passedGateway = ({ calls }: Fragment): boolean =>
  calls.some(({ reporter }) => reporter === GATEWAY_SCOPE);

/**
 * A turn that began before the returned time, and the turns before it, keep their steps when traces change whose steps
 * all start at or after `changedMs`. `startOfOpen` gives the earliest start among the traces that reach a time.
 */
export async function settledBefore(
  changedMs: number,
  reporters: Reporters,
  startOfOpen: (ms: number) => Promise<number | null>,
): Promise<number> {
  const back = async (ms: number) => (Number.isFinite(ms) ? Math.min(ms, (await startOfOpen(ms)) ?? ms) : ms);
  // A new record can be merged with one that ended a little earlier, which changes that one's trace too.
  const mayMerge = reporters.calls.length > 1 || reporters.tools.length > 1;
  const changed = mayMerge ? await back(changedMs - REPORT_DELAY_MS) : changedMs;
  // Later calls may be grouped anew, into turns that start as early as their traces.
  const regrouped = await back(changed);
  // A tool or a side call after such a start may move, to any turn of its own trace.
  return regrouped === changed ? changed : back(regrouped);
}

/** What it takes to draft the turns that follow a settled one. */
export interface ResumePoint {
  known: KnownTurn;
  /** Drafting needs the traces that reach this time, and those in `traceIds`. */
  fromMs: number;
  traceIds: string[];
}

/**
 * The time that `settledBefore` must exceed for a turn to stay as it is. The next turn completes it, so the one after
 * that must have begun.
 */
export function settlesAt(drafts: TurnDraft[], index: number): number {
  const later = drafts[index + 2];
  const first = later?.steps[0];
  return first ? Math.max(msOf(later.start), msOf(timeOf(first))) : Infinity;
}

/** `drafts` run from the settled turn to the last, and were drafted from `steps`. `lastMsOf` gives a trace's reach. */
export function resumePointOf(
  drafts: TurnDraft[],
  steps: Steps,
  lastMsOf: ReadonlyMap<string, number>,
): ResumePoint {
  const settled = drafts[0]!;
  const first = settled.steps[0]!;
  const fromMs = msOf(timeOf(first));
  const needed = new Set(drafts.flatMap(tracesOf));
  for (const [traceId, lastMs] of lastMsOf) if (lastMs >= fromMs) needed.add(traceId);

  // A trace is read correctly only together with the other records of its calls and tools.
  const partners = new Map<string, string[]>();
  for (const step of [...steps.calls, ...steps.tools].filter(spansTraces)) {
    const traceIds = recordsOf(step).map(({ traceId }) => traceId);
    for (const traceId of traceIds)
      if (!partners.get(traceId)?.push(...traceIds)) partners.set(traceId, [...traceIds]);
  }
  for (const traceId of needed) partners.get(traceId)?.forEach((partner) => needed.add(partner));

  return {
    known: {
      traceId: first.traceId,
      index: first.index,
      isCall: isCall(first),
      repeated: settled.repeated ?? 0,
    },
    fromMs,
    traceIds: [...needed].filter((traceId) => lastMsOf.get(traceId)! < fromMs),
  };
}

/**
 * Thins out ascending positions in a session of `turnCount` turns. No gap gets wider than its distance from the end,
 * so going back costs at most twice what it must, and their number grows with the logarithm of the session.
 */
export function thinOut(positions: number[], turnCount: number): number[] {
  const kept: number[] = [];
  for (let at = positions.length - 1; at >= 0; at--) {
    const later = kept.at(-1);
    if (later === undefined || later - (positions[at - 1] ?? 0) > turnCount - later)
      kept.push(positions[at]!);
  }
  return kept.reverse();
}
