import { unpackPart } from '../../store/sql/telemetry/fragments.js';
import { findTraces } from '../../store/sql/telemetry/record-writes.js';
import { claimsOf } from '../../store/sql/telemetry/replay-marks.js';
import { saveMembers } from '../../store/sql/telemetry/threads.js';
import { deleteTraces, saveTraces } from '../../store/sql/telemetry/traces.js';
import { deriveTrace, placeNewRecords, rowOf, type DerivedTrace } from './derive-trace.js';
import type { FragmentUpdate } from './read-records.js';
import { emptyChange, type IngestTransaction, type TraceChange, type TraceStage } from './stages.js';
import { placeInThreads, type Placement } from './threads.js';
import { TraceRecords } from './trace-records.js';
import { TraceSegments } from './trace-segments.js';

/** What one trace contributes to one session. */
export interface TraceContribution extends FragmentUpdate {
  sessionId: string;
}

/** What has changed in one trace's contributions to sessions. */
export interface TraceContributions {
  trace: number;
  traceId: string;
  /** Nothing of it is stored yet. */
  isNew: boolean;
  /** Its parts from this one on are replaced, in every session. Infinity if no step has changed. */
  fromPart: number;
  /**
   * `fragments` has every session that the trace is in, with all its words. Otherwise no record has changed its session,
   * the sessions that are left out stay as they are, and the words are only those of the new records.
   */
  isWhole: boolean;
  fragments: TraceContribution[];
}

/** The traces of one transaction. */
class TraceBatch {
  /** Null for a trace with no record left. */
  readonly #derived = new Map<TraceChange, DerivedTrace | null>();
  readonly #owners = new Map<string, string>();
  readonly #records: TraceRecords;
  readonly #tx: IngestTransaction;

  constructor(tx: IngestTransaction) {
    this.#tx = tx;
    this.#records = new TraceRecords(tx);
  }

  async run(changes: TraceChange[]): Promise<TraceContributions[]> {
    const { sql } = this.#tx;
    await this.#derive(changes, false);
    const placements = await placeInThreads(
      this.#tx,
      changes.map((change) => ({
        id: change.id,
        traceId: change.traceId,
        row: rowOf(change),
        link: this.#derived.get(change)?.fragments.find(({ head }) => head.link)?.head.link ?? null,
      })),
    );
    await this.#derive(await this.#regrouped(placements, changes), true);

    const inferred = new Map(placements.map(({ id, placed }) => [id, placed?.sessionId ?? null]));
    const contributions: TraceContributions[] = [];
    for (const change of this.#derived.keys()) {
      const sessionId = inferred.has(change.id) ? inferred.get(change.id) : change.row?.inferred_session_id;
      contributions.push(await this.#contributionsOf(change, sessionId ?? null));
    }

    const { readWith } = this.#records;
    await saveTraces(
      sql,
      [...this.#derived].flatMap(([{ id, traceId, arrivals }, derived]) =>
        derived
          ? { id, traceId, arrivals, readWith, summary: derived.summary, segmentCount: derived.segmentCount }
          : [],
      ),
    );
    const emptied = new Set(changes.flatMap(({ id, isEmpty }) => (isEmpty ? id : [])));
    await deleteTraces(sql, [...emptied]);
    await saveMembers(
      sql,
      placements.filter(({ id }) => !emptied.has(id)),
    );
    return contributions;
  }

  /** What is stored of the trace was derived from other records, or in another way. */
  #isStale(change: TraceChange): boolean {
    return change.rebuild || (change.row !== null && rowOf(change)?.read_with !== this.#records.readWith);
  }

  #deps({ traceId }: TraceChange) {
    return { tx: this.#tx, records: this.#records, owner: this.#owners.get(traceId) };
  }

  async #derive(changes: TraceChange[], isWhole: boolean): Promise<void> {
    if (changes.length === 0) return;
    const traceIds = changes.map(({ traceId }) => traceId);
    for (const [traceId, owner] of await claimsOf(this.#tx.sql, traceIds)) this.#owners.set(traceId, owner);
    const stored = await this.#records.stored(
      changes.filter(
        (change) => !change.isEmpty && (this.#isStale(change) || rowOf(change)?.segment_count === 0),
      ),
    );
    for (const change of changes) {
      const segmentCount = rowOf(change)?.segment_count ?? 0;
      if (change.isEmpty) {
        if (segmentCount > 0) await new TraceSegments(this.#tx, this.#records, change.id).remove(0);
        this.#derived.set(change, null);
        continue;
      }
      const source = stored.get(change.id) ?? (segmentCount > 0 ? { segmentCount, isWhole } : []);
      stored.delete(change.id);
      this.#derived.set(
        change,
        this.#asPrepared(change) ?? (await deriveTrace(this.#deps(change), change, source)),
      );
    }
  }

  /** Takes a new trace as it was read while preparing, if that saw exactly its records. */
  #asPrepared(change: TraceChange): DerivedTrace | undefined {
    const { row, rebuild, traceId, spans, logs } = change;
    const batch = spans[0]?.batch;
    const whole = batch?.facts.traces.get(traceId);
    if (row || rebuild || this.#owners.has(traceId) || batch?.facts.readWith !== this.#records.readWith)
      return undefined;
    const added = [...spans, ...logs];
    if (whole?.places.length !== added.length || added.some((record) => record.batch !== batch))
      return undefined;
    placeNewRecords(change, whole.places);
    const { summary } = whole;
    const fragments = whole.fragments.map((packed) => ({ ...packed, parts: packed.parts.map(unpackPart) }));
    return { summary, segmentCount: 0, fromPart: 0, hasMoved: false, fragments, whole: fragments };
  }

  /** Locks the traces that got no record but have moved to another inferred session. */
  async #regrouped(placements: Placement[], changes: TraceChange[]): Promise<TraceChange[]> {
    const changed = new Set(changes.map(({ id }) => id));
    const traceIds = placements.flatMap(({ id, traceId, isRegrouped }) =>
      isRegrouped && !changed.has(id) ? traceId : [],
    );
    if (traceIds.length === 0) return [];
    await this.#tx.lock('trace', traceIds);
    return (await findTraces(this.#tx.sql, traceIds)).map((row) => emptyChange(row.trace_id, row));
  }

  async #contributionsOf(change: TraceChange, inferred: string | null): Promise<TraceContributions> {
    const { id: trace, traceId, row } = change;
    let derived = this.#derived.get(change);
    const isWhole =
      !row || !derived || derived.hasMoved || this.#isStale(change) || inferred !== row.inferred_session_id;
    if (isWhole && derived && !derived.whole) {
      // The new records are in the segments by now, but have no rows yet.
      derived = await deriveTrace(this.#deps(change), change, {
        segmentCount: derived.segmentCount,
        isWhole,
        isAdded: true,
      });
      this.#derived.set(change, derived);
    }
    const fragments = new Map<string, TraceContribution>();
    for (const fragment of (isWhole ? derived?.whole : derived?.fragments) ?? []) {
      const sessionId = fragment.head.sessionId ?? inferred!;
      fragments.set(sessionId, { sessionId, ...fragment });
    }
    const fromPart = isWhole ? 0 : derived!.fromPart;
    return { trace, traceId, isNew: !row, fromPart, isWhole, fragments: [...fragments.values()] };
  }
}

export const traceStage: TraceStage = {
  async run(tx, changes) {
    const contributions = await new TraceBatch(tx).run(changes);
    return { traceIds: contributions.map(({ traceId }) => traceId), contributions };
  },
};
