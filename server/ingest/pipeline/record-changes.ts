import { addCounts } from '../../store/sql/telemetry/counts.js';
import { sessionsOfTraces, traceIdsOfSessions } from '../../store/sql/telemetry/membership.js';
import { textIdsOf } from '../../store/sql/telemetry/packing.js';
import {
  arrivalRanges,
  deleteRecords,
  findTraces,
  insertLogs,
  insertSpans,
  moveLogs,
  storedFingerprints,
  storedSpanKeys,
  unnumberedTimes,
  type DeletedRow,
  type LogKey,
  type NewSpanRow,
  type RecordSelection,
  type SpanKey,
  type StoredTraceRow,
} from '../../store/sql/telemetry/record-writes.js';
import { takeBack } from '../../store/sql/telemetry/set-aside.js';
import type { HashedText } from '../../store/sql/telemetry/texts.js';
import type { TelemetryChange } from '../../store/telemetry-store.js';
import { groupBy } from '../../util/group-by.js';
import { fillTemplate, type PreparedBatch } from './prepared.js';
import {
  emptyChange,
  type IngestTransaction,
  type NewLog,
  type NewSpan,
  type Stages,
  type TraceChange,
} from './stages.js';

/** A stored log that belongs to another trace now. Either trace may be none. */
export interface LogMove {
  id: number;
  from: string | null;
  to: string | null;
}

const traceIdsIn = ({ spans, logs }: PreparedBatch): string[] => [
  ...new Set([...spans, ...logs].flatMap(({ trace_id }) => trace_id ?? [])),
];

/**
 * Collects one transaction's changes to records. `finish` then runs the stages, once for all of them. Remove records
 * before adding any.
 */
export class RecordChanges {
  /** How much the transaction has added so far, less what it has removed. */
  readonly counts = { spans: 0, logs: 0, record_bytes: 0 };
  /** The traces that are locked, each with its row if it has one. */
  readonly #rows = new Map<string, StoredTraceRow | null>();
  readonly #changes = new Map<string, TraceChange>();
  readonly #batches: PreparedBatch[] = [];
  readonly #spans: NewSpan[] = [];
  readonly #logs: NewLog[] = [];
  readonly #reassemble: string[] = [];
  readonly #stages: Stages;

  constructor(
    readonly tx: IngestTransaction,
    stages: Stages,
  ) {
    this.#stages = stages;
  }

  /** Locks traces, and returns the rows of those that are stored. `otherNames` are locked with them. */
  async lockTraces(traceIds: string[], otherNames: string[] = []): Promise<StoredTraceRow[]> {
    const distinct = [...new Set(traceIds)];
    const unknown = distinct.filter((traceId) => !this.#rows.has(traceId));
    await this.tx.lock('trace', [...unknown, ...otherNames]);
    for (const traceId of unknown) this.#rows.set(traceId, null);
    if (unknown.length > 0)
      for (const row of await findTraces(this.tx.sql, unknown)) this.#rows.set(row.trace_id, row);
    return distinct.flatMap((traceId) => this.#rows.get(traceId) ?? []);
  }

  /** Adds the records that are not stored yet. The first span to arrive under an id is the one that is kept. */
  async add(batches: PreparedBatch[]): Promise<void> {
    const { sql } = this.tx;
    const allLogs = batches.flatMap(({ logs }) => logs);
    // A log that has no trace is locked by itself, so that two nodes do not both store it.
    const looseLogs = allLogs.flatMap(({ trace_id, fingerprint }) => (trace_id === null ? fingerprint : []));
    await this.lockTraces(batches.flatMap(traceIdsIn), looseLogs);

    const keys: SpanKey[] = [];
    for (const { spans } of batches) {
      for (const { trace_id, span_id } of spans) {
        const row = this.#rows.get(trace_id);
        if (row) keys.push([row.id, span_id]);
      }
    }
    const seen = new Set(
      (await storedSpanKeys(sql, keys)).map(({ trace, span_id }) => `${trace} ${span_id}`),
    );
    const logKeys = allLogs.map(({ time_ms, fingerprint }): LogKey => [time_ms, fingerprint]);
    for (const fingerprint of await storedFingerprints(sql, logKeys)) seen.add(fingerprint);
    const isNew = (key: string) => seen.size < seen.add(key).size;

    const added: (NewSpan | NewLog)[] = [];
    for (const batch of batches) {
      this.#batches.push(batch);
      batch.spans.forEach((prepared, index) => {
        const { trace_id, span_id } = prepared;
        if (!isNew(`${this.#rows.get(trace_id)?.id ?? trace_id} ${span_id}`)) return;
        const span: NewSpan = { prepared, batch, index, arrival: 0, role: 'other', sessionId: null };
        for (const list of [added, this.#spans, this.#change(trace_id).spans]) list.push(span);
      });
      batch.logs.forEach((prepared, index) => {
        if (!isNew(prepared.fingerprint)) return;
        const log: NewLog = { prepared, batch, index, arrival: 0, id: 0, sessionId: null };
        for (const list of [added, this.#logs]) list.push(log);
        if (prepared.trace_id !== null) this.#change(prepared.trace_id).logs.push(log);
      });
    }
    const arrivals = await this.tx.newIds('arrivals', added.length);
    added.forEach((record, at) => (record.arrival = arrivals[at]!));
  }

  async rederiveTraces(traceIds: string[]): Promise<void> {
    for (const { trace_id } of await this.lockTraces(traceIds)) this.#change(trace_id).rebuild = true;
  }

  reassemble(sessionId: string): void {
    this.#reassemble.push(sessionId);
  }

  async moveLogs(moves: LogMove[]): Promise<void> {
    const traceIds = moves.flatMap(({ from, to }) => [from ?? [], to ?? []].flat());
    await this.rederiveTraces(traceIds);
    for (const { to } of moves) if (to !== null) this.#change(to).rebuild = true;
    await this.#numberTraces();
    for (const group of groupBy(moves, ({ from, to }) => `${from} ${to}`).values()) {
      const [{ from, to }] = group as [LogMove];
      const arrival = (from === null ? null : this.#rows.get(from))?.first_arrival ?? 0;
      const ids = group.map(({ id }) => id);
      await moveLogs(this.tx.sql, ids, to === null ? null : this.#change(to).id, arrival);
    }
  }

  /** Removes the records of sessions, and with them every trace that holds no other session. */
  async removeSessions(sessionIds: string[]): Promise<void> {
    if (sessionIds.length === 0) return;
    const { sql } = this.tx;
    const rows = await this.lockTraces(await traceIdsOfSessions(sql, sessionIds));
    const traces = rows.map(({ id }) => id);
    const owners = groupBy(await sessionsOfTraces(sql, traces), ({ trace }) => trace);
    const doomed = new Set(sessionIds);
    const whole: string[] = [];
    for (const { id, trace_id, inferred_session_id: inferred } of rows) {
      if (owners.get(id)?.every(({ session_id }) => doomed.has(session_id))) whole.push(trace_id);
      else {
        await this.#remove({ trace: id, sessionIds, inferred });
        this.#change(trace_id).rebuild = true;
      }
    }
    await this.removeTraces(whole);
  }

  async removeTraces(traceIds: string[], onRow?: (row: DeletedRow) => void): Promise<void> {
    const rows = await this.lockTraces(traceIds);
    if (rows.length > 0) await this.#remove({ traces: rows.map(({ id }) => id) }, onRow);
    await this.rederiveTraces(traceIds);
  }

  /** Removes the records of a locked trace that arrived up to `arrival`. */
  async trimTrace(row: StoredTraceRow, arrival: number, onRow: (row: DeletedRow) => void): Promise<void> {
    // Unnumbered records came before all others. Among themselves, only their times can order them.
    const times = await unnumberedTimes(this.tx.sql, row.id, Math.max(0, arrival - row.first_arrival + 1));
    await this.#remove({ trace: row.id, arrival, untilMs: times.at(-1) ?? -1 }, onRow);
    const change = this.#change(row.trace_id);
    change.rebuild = true;
    change.arrivals.first = arrival + 1;
  }

  /** Removes spans of a locked trace. */
  async removeSpans(row: StoredTraceRow, spanIds: string[]): Promise<void> {
    await this.#remove({ trace: row.id, spanIds });
    this.#change(row.trace_id).rebuild = true;
  }

  /** Removes logs that have no trace. */
  async removeLogs(ids: number[]): Promise<void> {
    if (ids.length === 0) return;
    await this.#remove({ logs: ids });
    await takeBack(this.tx.sql, 'log', ids.map(String));
  }

  /** Runs the stages and writes the new records. Also returns the sessions of each batch that was added. */
  async finish(): Promise<{ change: TelemetryChange; sessionIds: string[][] }> {
    const { tx } = this;
    const changes = [...this.#changes.values()];
    const rebuilt = changes.filter(({ rebuild }) => rebuild);
    await this.#numberTraces();
    const logIds = await tx.newIds('logs', this.#logs.length);
    this.#logs.forEach((log, at) => (log.id = logIds[at]!));
    await this.#settleArrivals(changes, rebuilt);
    if (changes.length + this.#logs.length > 0)
      await tx.texts.find(this.#batches.flatMap(({ texts }) => texts));

    const { traceIds, contributions } = await this.#stages.traces.run(tx, changes);
    await this.#insertRecords();
    const sessions = await this.#stages.sessions.run(tx, contributions, this.#reassemble);
    const rebuiltIds = rebuilt.map(({ traceId }) => traceId);
    await takeBack(tx.sql, 'trace', rebuiltIds);
    await takeBack(tx.sql, 'session', [...this.#reassemble, ...sessions.deleted]);
    const sessionIds = await this.#sessionsOfBatches();

    // These rows are shared by all senders, so they are locked last.
    await tx.texts.flush();
    await addCounts(tx.sql, this.counts);
    return { change: { ...sessions, traceIds }, sessionIds };
  }

  /** The change to a trace that is locked. A new trace has no id until `#numberTraces`. */
  #change(traceId: string): TraceChange {
    let change = this.#changes.get(traceId);
    if (!change) {
      change = emptyChange(traceId, this.#rows.get(traceId) ?? null);
      this.#changes.set(traceId, change);
    }
    return change;
  }

  async #numberTraces(): Promise<void> {
    const fresh = [...this.#changes.values()].filter(({ id }) => id === 0);
    const ids = await this.tx.newIds('traces', fresh.length);
    fresh.forEach((change, at) => (change.id = ids[at]!));
  }

  async #remove(selection: RecordSelection, onRow?: (row: DeletedRow) => void): Promise<void> {
    for (const table of ['spans', 'logs'] as const) {
      for await (const rows of deleteRecords(this.tx.sql, table, selection)) {
        this.counts[table] -= rows.length;
        for (const row of rows) {
          this.counts.record_bytes -= row.packed.length;
          this.tx.texts.release(textIdsOf(row));
          onRow?.(row);
        }
      }
    }
  }

  async #settleArrivals(changes: TraceChange[], rebuilt: TraceChange[]): Promise<void> {
    const traces = rebuilt.map(({ id }) => id);
    const stored = groupBy(
      traces.length ? await arrivalRanges(this.tx.sql, traces) : [],
      ({ trace }) => trace,
    );
    for (const change of changes) {
      const before = change.arrivals;
      const ranges = change.rebuild
        ? (stored.get(change.id) ?? []).flatMap((range) => (range.unnumbered ? [range, before] : [range]))
        : [before];
      let [first, last] = [Infinity, 0];
      for (const range of ranges) {
        first = Math.min(first, range.first ?? first);
        last = Math.max(last, range.last ?? last);
      }
      for (const { arrival } of [...change.spans, ...change.logs]) {
        first = Math.min(first, arrival);
        last = Math.max(last, arrival);
      }
      change.isEmpty = ranges.length + change.spans.length + change.logs.length === 0;
      change.arrivals = { first: Math.min(first, last), last };
    }
  }

  async #insertRecords(): Promise<void> {
    const { sql, texts } = this.tx;
    const use = (text: HashedText) => texts.useFound(text);
    const traceOf = (traceId: string) => this.#changes.get(traceId)!.id;
    const spans = this.#spans.map(({ prepared, role, sessionId, arrival }): NewSpanRow => {
      const { origin, packed } = fillTemplate(prepared, use);
      return {
        columns: prepared,
        trace: traceOf(prepared.trace_id),
        role,
        session_id: sessionId,
        origin,
        packed,
        arrival,
      };
    });
    const logs = this.#logs.map(({ prepared, id, sessionId, arrival }) => {
      const trace = prepared.trace_id === null ? null : traceOf(prepared.trace_id);
      const { origin, packed } = fillTemplate(prepared, use);
      const { time_ms, fingerprint } = prepared;
      return { id, trace, session_id: sessionId, time_ms, fingerprint, origin, packed, arrival };
    });
    await insertSpans(sql, spans);
    await insertLogs(sql, logs);
    this.counts.spans += spans.length;
    this.counts.logs += logs.length;
    for (const { packed } of [...spans, ...logs]) this.counts.record_bytes += packed.length;
  }

  async #sessionsOfBatches(): Promise<string[][]> {
    if (this.#batches.length === 0) return [];
    const idOf = (traceId: string) => (this.#changes.get(traceId) ?? this.#rows.get(traceId))?.id ?? [];
    const traces = this.#batches.map((batch) => traceIdsIn(batch).flatMap(idOf));
    const owners = groupBy(await sessionsOfTraces(this.tx.sql, traces.flat()), ({ trace }) => trace);
    return traces.map((ids) => [
      ...new Set(ids.flatMap((id) => owners.get(id) ?? []).map(({ session_id }) => session_id)),
    ]);
  }
}
