// A long trace is read in segments, each from a checkpoint of those before it. The whole of a trace is one segment that
// starts from nothing, so both ways of reading apply the same rules.

import type { SpanRole } from '../../../../src/lib/protocol/telemetry.js';
import type { FragmentHead, FragmentSteps } from '../../fragment.js';
import { compareTimes, latest } from '../../time.js';
import { analyse, roleOf, type Analysis } from '../analyse.js';
import {
  emptyFragmentState,
  FragmentBuilder,
  readOpeningOf,
  type FragmentState,
  type TraceContext,
} from '../build-fragment.js';
import type { ContentReader } from '../content.js';
import { addCalls, mapCalls } from '../find-calls.js';
import { exchangeOf } from '../link.js';
import { readCall } from '../read-steps.js';
import type { Reading } from '../reading.js';
import { agree, sessionOfLog, type Agreement } from '../session-ids.js';
import { addToSummary, emptySummary, type Summary } from '../summary.js';
import { byTime, positionOf, type TreeNode } from '../tree.js';
import { premisesAt, type Checkpoint } from './checkpoint.js';
import { cutEntries, isWork, type Cut, type Entry, type SegmentLimits } from './cuts.js';
import { exchangeKey, keysOf, sessionKey } from './keys.js';

/** How many sessions and conversations a checkpoint keeps although nothing after it goes on with them yet. */
const RECENT = 8;

export interface Placed {
  record: Reading;
  role: SpanRole;
  sessionId: string | null;
}

export interface Segment {
  /** Null for a trace's first segment. */
  checkpoint: Checkpoint | null;
  records: Placed[];
}

export interface ReadSegment extends Segment {
  /** For each session that has a record in the segment, and a fragment. */
  steps: Map<string | null, FragmentSteps>;
  /** To be stored once the segment is sealed. */
  keys: Set<string>;
}

export interface SegmentsRead {
  segments: ReadSegment[];
  /** The heads of the sessions in these segments, and of the one without an id wherever its records are. */
  heads: Map<string | null, FragmentHead>;
  summary: Summary;
  isFromReplayProgram: boolean;
  /** If false, the checkpoint no longer holds and all the rest is void. */
  holds: boolean;
  /** Nor does it hold if a sealed segment has one of these keys. */
  related: Set<string>;
}

export interface SegmentOptions {
  traceId: string;
  owner?: string;
  reader: ContentReader;
  /** Without limits, the records stay in one segment. */
  limits?: SegmentLimits;
}

function entriesOf({ nodes, logs }: Analysis, sealed: Set<TreeNode>): Entry[] {
  const entries: Entry[] = [];
  const logsWithNodes = new Set<Reading>();
  for (const node of nodes) {
    if (sealed.has(node)) continue;
    entries.push({ record: node.record, node, parent: node.parent, sessionId: node.sessionId });
    if (node.spanId === null) logsWithNodes.add(node.record);
  }
  for (const log of logs) if (!logsWithNodes.has(log.record)) entries.push(log);
  return entries;
}

const copyOf = (state: FragmentState): FragmentState => ({
  ...state,
  head: { ...state.head },
  link: { ...state.link, conversations: new Map(state.link.conversations) },
});

/** Goes through the segments in order, and keeps what each passes on. */
class Sweep {
  readonly builders = new Map<string | null, FragmentBuilder>();
  readonly summary: Summary;
  isFromReplayProgram: boolean;
  #named: Agreement;
  #until: string | null;
  /** The spans whose calls and sessions are not yet added to their parents', parents first. */
  #unsealed: TreeNode[];
  readonly #trace: TraceContext;
  readonly #owner: string | undefined;

  constructor(
    trace: TraceContext,
    owner: string | undefined,
    base: Checkpoint | null,
    ancestors: TreeNode[],
  ) {
    this.#trace = trace;
    this.#owner = owner;
    this.summary = base ? { ...base.summary } : emptySummary();
    this.isFromReplayProgram = base?.isFromReplayProgram ?? false;
    this.#named = base?.named;
    this.#until = base?.until ?? null;
    this.#unsealed = ancestors;
    for (const state of base?.fragments ?? [])
      this.builders.set(state.sessionId, new FragmentBuilder(copyOf(state), trace));
  }

  /** Returns each session's nodes, sorted by time, and its steps. */
  add(entries: Entry[]): Map<string | null, { nodes: TreeNode[]; steps: FragmentSteps }> {
    const groups = new Map<string | null, { nodes: TreeNode[]; logs: Reading[] }>();
    for (const { record, node, sessionId } of entries) {
      addToSummary(this.summary, record, this.#trace.analysis.bySpanId.has(record.parentId));
      this.isFromReplayProgram ||= record.origin.isReplayProgram;
      let group = groups.get(sessionId);
      if (!group) groups.set(sessionId, (group = { nodes: [], logs: [] }));
      if (node) group.nodes.push(node);
      if (record.spanId === null) group.logs.push(record);
    }
    return new Map(
      Array.from(groups, ([sessionId, { nodes, logs }]) => {
        const builder =
          this.builders.get(sessionId) ?? new FragmentBuilder(emptyFragmentState(sessionId), this.#trace);
        // The latest is listed last.
        this.builders.delete(sessionId);
        this.builders.set(sessionId, builder);
        return [sessionId, { nodes, steps: builder.add(nodes.sort(byTime), logs) }];
      }),
    );
  }

  /** Seals the segment that was just added. `isNeeded` tells the keys that later segments have. */
  seal({ entries, ancestors }: Cut, isNeeded: (key: string) => boolean): Checkpoint {
    const { calls, scopes } = this.#trace.analysis;
    const spans = [...this.#unsealed];
    for (const { record, node, parent } of entries) {
      const isLog = record.spanId === null;
      const named = isLog ? sessionOfLog(record, this.#owner) : node?.namedSession;
      this.#named = agree(this.#named, named);
      if (isLog && parent) parent.sealed.namedByLogs = agree(parent.sealed.namedByLogs, named);
      if (node && !isLog) spans.push(node);
      if (!isWork(node)) continue;
      this.#until = latest([this.#until ?? '0', node.start]);
      const caller = scopes.callers.get(node)?.sealed;
      if (caller) caller.lastCall = latest([caller.lastCall ?? '0', node.start]);
    }
    const staying = new Set(ancestors);
    for (const node of spans) {
      if (staying.has(node) || !node.parent || !staying.has(node.parent)) continue;
      const { sealed } = node.parent;
      const passed = calls.passedUp.get(node);
      if (passed) sealed.calls = addCalls(sealed.calls, mapCalls(passed, positionOf));
      sealed.namedBelow = agree(sealed.namedBelow, node.namedSession ?? node.namedBelow);
    }
    this.#unsealed = ancestors;
    return {
      named: this.#named,
      ancestors: ancestors.map(({ record, sealed }) => ({ record, sealed: { ...sealed } })),
      until: this.#until,
      summary: { ...this.summary },
      isFromReplayProgram: this.isFromReplayProgram,
      hasOpening: false,
      fragments: this.#statesToKeep(isNeeded),
      premises: '',
    };
  }

  #statesToKeep(isNeeded: (key: string) => boolean): FragmentState[] {
    const link = this.builders.get(null)?.state.link;
    for (const exchange of [...(link?.conversations.keys() ?? [])].slice(0, -RECENT)) {
      if (exchange !== link?.main?.exchange && !isNeeded(exchangeKey(exchange)))
        link?.conversations.delete(exchange);
    }
    return Array.from(this.builders.values(), ({ state }) => state)
      .filter(
        ({ sessionId }, index, all) =>
          sessionId === null || index >= all.length - RECENT || isNeeded(sessionKey(sessionId)),
      )
      .map(copyOf);
  }
}

/** The keys of each segment, and those by which its records would be related to a sealed one. */
function findKeys(cuts: Cut[], base: Checkpoint | null, { calls, analysis }: TraceContext) {
  const related = new Set<string>();
  const lastUse = new Map<string, number>();
  const keys = cuts.map(({ entries }, index) => {
    const own = new Set<string>();
    for (const { record, node, sessionId } of entries) {
      const found = keysOf(record, analysis.bySpanId.has(record.parentId));
      for (const key of found.own) own.add(key);
      if (base) for (const key of found.related) related.add(key);
      const call = node && calls.get(node);
      const exchange = call && exchangeOf(call);
      for (const key of exchange ? [sessionKey(sessionId), exchangeKey(exchange)] : [sessionKey(sessionId)]) {
        own.add(key);
        lastUse.set(key, index);
      }
    }
    return own;
  });
  const carried = new Set(
    base?.fragments.flatMap(({ sessionId, link }) => [
      sessionKey(sessionId),
      ...Array.from(link.conversations.keys(), exchangeKey),
    ]),
  );
  if (base) for (const key of lastUse.keys()) if (!carried.has(key)) related.add(key);
  return { keys, related, lastUse };
}

/** Reads the records that follow a checkpoint, or with none the whole trace. They may be in any order. */
export function readSegments(
  base: Checkpoint | null,
  records: Reading[],
  options: SegmentOptions,
): SegmentsRead {
  const { traceId, owner, reader, limits } = options;
  const analysis = analyse(records, owner, base ?? undefined);
  const ancestors = base?.ancestors.map(({ record }) => analysis.bySpanId.get(record.spanId)!) ?? [];
  const entries = entriesOf(analysis, new Set(ancestors));
  const trace: TraceContext = { analysis, calls: new Map(), reader };
  for (const { node } of entries)
    if (node && analysis.calls.nodes.has(node))
      trace.calls.set(node, readCall(node, analysis.scopes.of(node), reader));

  const cuts = limits ? cutEntries(entries, ancestors, limits) : [{ entries, ancestors: [] }];
  const {
    keys = [],
    related = new Set<string>(),
    lastUse,
  } = base || cuts.length > 1 ? findKeys(cuts, base, trace) : {};
  const sweep = new Sweep(trace, owner, base, ancestors);
  const checkpoints = [base];
  const added = cuts.map((cut, index) => {
    const sessions = sweep.add(cut.entries);
    if (index + 1 < cuts.length) checkpoints.push(sweep.seal(cut, (key) => (lastUse?.get(key) ?? 0) > index));
    return sessions;
  });

  // An opening depends on all the steps of its invocation, in whichever segment they are.
  let hasOpening = base?.hasOpening ?? false;
  const segments = added.map((sessions, index): ReadSegment => {
    const checkpoint = checkpoints[index] ?? null;
    if (checkpoint && index > 0)
      Object.assign(checkpoint, { hasOpening, premises: premisesAt(checkpoint, owner, trace) });
    const steps: ReadSegment['steps'] = new Map();
    for (const [sessionId, session] of sessions) {
      session.steps.openings = session.nodes.flatMap((node) => readOpeningOf(node, trace) ?? []);
      if (sessionId === null && session.steps.openings.length > 0) hasOpening = true;
      steps.set(sessionId, session.steps);
    }
    const records = cuts[index]!.entries.map(({ record, node, sessionId }) => ({
      record,
      role: node && node.spanId !== null ? roleOf(node, analysis) : 'other',
      sessionId,
    }));
    return { checkpoint, records, steps, keys: keys[index] ?? new Set() };
  });

  // Records that have no session id make a fragment only if they show some sign of a conversation.
  const heads: SegmentsRead['heads'] = new Map();
  const unnamed = sweep.builders.get(null);
  if (unnamed && (unnamed.state.hasCalls || hasOpening)) heads.set(null, unnamed.head(traceId));
  else for (const { steps } of segments) steps.delete(null);
  for (const { steps } of segments)
    for (const sessionId of steps.keys())
      if (!heads.has(sessionId)) heads.set(sessionId, sweep.builders.get(sessionId)!.head(traceId));

  const holds =
    !base ||
    (entries.every(
      ({ node }) => !isWork(node) || base.until === null || compareTimes(node.start, base.until) > 0,
    ) &&
      ![...sweep.builders.values()].some((builder) => builder.needsEarlierTools) &&
      premisesAt(base, owner, trace) === base.premises);
  const { summary, isFromReplayProgram } = sweep;
  return { segments, heads, summary, isFromReplayProgram, holds, related };
}
