import { addReplayMarks, replaysAmong } from '../../store/sql/telemetry/replay-marks.js';
import {
  reassignRecords,
  type DerivedTraceRow,
  type Reassignment,
} from '../../store/sql/telemetry/traces.js';
import { largeValuesIn, withReferences } from '../../telemetry/large-values.js';
import type { Reading } from '../../telemetry/trace/reading.js';
import type { SegmentLimits } from '../../telemetry/trace/segments/cuts.js';
import type { Placed } from '../../telemetry/trace/segments/read-segments.js';
import {
  updateTrace,
  type StoredTrace,
  type TraceUpdate,
  type UpdateOptions,
} from '../../telemetry/trace/segments/update.js';
import type { Summary } from '../../telemetry/trace/summary.js';
import { isShort, partsBySession, wordsBySession, type FragmentUpdate, type Place } from './read-records.js';
import type { IngestTransaction, TraceChange } from './stages.js';
import { keyOf, type TraceRecords } from './trace-records.js';
import { TraceSegments } from './trace-segments.js';

/** An arrival reads and writes a segment or two, so this is what it costs. Smaller ones compress less. */
const SEGMENT_LIMITS: SegmentLimits = { records: 64, size: 128 * 1024 };

/** A trace after its change, as far as its row and its sessions need it. */
export interface DerivedTrace {
  summary: Summary;
  segmentCount: number;
  /** The first part whose steps have changed. */
  fromPart: number;
  /** A record has changed its session. */
  hasMoved: boolean;
  /** The words are those of the new records. */
  fragments: FragmentUpdate[];
  /** Every fragment with all its parts and words, if the whole trace was read. */
  whole?: FragmentUpdate[];
}

export interface DeriveDeps {
  tx: IngestTransaction;
  records: TraceRecords;
  /** The session that has claimed the trace. */
  owner: string | undefined;
}

export interface StoredSegments {
  segmentCount: number;
  /** Read all of them. */
  isWhole: boolean;
  /** The new records are in them already. */
  isAdded?: boolean;
}

export const rowOf = ({ row }: TraceChange): DerivedTraceRow | null => row as DerivedTraceRow | null;

export function placeNewRecords({ spans, logs }: TraceChange, places: Place[]): void {
  spans.forEach((span, at) => Object.assign(span, places[at]));
  logs.forEach((log, at) => (log.sessionId = places[spans.length + at]!.sessionId));
}

/**
 * Keeps a replay's records out of production's sessions. A trace that was started for an arm belongs to that arm. A
 * replay program's other traces become hidden sessions of their own, unless they name an arm's session.
 */
async function updateOwned(
  { tx: { sql }, owner }: DeriveDeps,
  stored: StoredTrace,
  added: Reading[],
  options: UpdateOptions,
): Promise<TraceUpdate> {
  let update = await updateTrace(stored, added, { ...options, owner });
  if (owner !== undefined || !update.isFromReplayProgram) return update;
  if (update.from > 0) update = await updateTrace(stored, added, { ...options, isWhole: true });
  const named = [...update.heads.keys()].filter((sessionId) => sessionId !== null);
  if ((await replaysAmong(sql, named)).size === update.heads.size) return update;
  const apart = `replay-${options.traceId}`;
  await addReplayMarks(sql, [apart]);
  return updateTrace(stored, added, { ...options, owner: apart });
}

function firstDifference(before: Map<number, string>, after: Map<number, string>): number {
  const differs = (segment: number) => (before.get(segment) ?? '') !== (after.get(segment) ?? '');
  return [...before.keys(), ...after.keys()].filter(differs).reduce((a, b) => Math.min(a, b), Infinity);
}

/**
 * Reads a trace's new records with what is stored of it, and writes its segments and its records' sessions. `source` is
 * all its stored records, or else its segments.
 */
export async function deriveTrace(
  deps: DeriveDeps,
  change: TraceChange,
  source: Placed[] | StoredSegments,
): Promise<DerivedTrace> {
  const { tx, records } = deps;
  const segments = new TraceSegments(tx, records, change.id);
  const hasSegments = !Array.isArray(source);
  const isAdded = hasSegments && source.isAdded;
  const added = isAdded ? [] : records.added(change);
  const isLong = hasSegments || !isShort([...source.map(({ record }) => record), ...added]);
  const stored: StoredTrace = {
    segmentCount: hasSegments ? source.segmentCount : 1,
    hasLink: Boolean(change.row?.thread),
    load: async (from, to) =>
      hasSegments ? segments.load(from, to) : [{ checkpoint: null, records: source }],
    firstWith: (keys) => segments.firstWith(keys),
    reread: (wanted) => records.reread(change, wanted),
  };
  const update = await updateOwned(deps, stored, added, {
    traceId: change.traceId,
    limits: isLong ? SEGMENT_LIMITS : undefined,
    isWhole: hasSegments && source.isWhole,
  });
  const { from, before, heads } = update;

  const placed = update.segments.flatMap((segment) => segment.records);
  const fresh = new Map<Reading, Placed>();
  const reassigned: Reassignment[] = [];
  for (const now of placed) {
    const { record, role, sessionId } = now;
    const was = before.get(record);
    if (!was) fresh.set(record, now);
    else if (was.role !== role || was.sessionId !== sessionId)
      reassigned.push({ key: keyOf(record), role, sessionId });
  }
  if (!isAdded)
    placeNewRecords(
      change,
      added.map((record) => ({ role: fresh.get(record)!.role, sessionId: fresh.get(record)!.sessionId })),
    );
  await reassignRecords(tx.sql, change.id, reassigned);

  const hadSegments = hasSegments || Boolean(rowOf(change)?.segment_count);
  const oldSteps = hadSegments ? await segments.remove(from) : new Map<number, string>();
  const parts = partsBySession(update, from);
  for (const [sessionId, own] of parts)
    parts.set(
      sessionId,
      own.map((part) => withReferences(part, records.keep)),
    );
  // A segment is also what keeps a large value stored.
  const isStored = isLong || [...parts.values()].flat().some((part) => largeValuesIn(part).length > 0);
  const newSteps = isStored ? await segments.add(from, update.segments, parts) : undefined;
  const fromPart = hasSegments && newSteps ? firstDifference(oldSteps, newSteps) : 0;

  const fragmentsOf = (firstPart: number, words: Map<string | null, string>) =>
    Array.from(heads, ([sessionId, head]) => ({
      head,
      parts: parts.get(sessionId)?.filter(({ part }) => part >= firstPart) ?? [],
      attributeWords: words.get(sessionId) ?? '',
    }));
  return {
    summary: update.summary,
    segmentCount: isStored ? from + update.segments.length : 0,
    fromPart,
    hasMoved: update.hasMoved,
    fragments: fragmentsOf(fromPart, wordsBySession([...fresh.values()])),
    whole: from === 0 ? fragmentsOf(0, wordsBySession(placed)) : undefined,
  };
}
