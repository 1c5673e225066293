import { textIdsOf } from '../../store/sql/telemetry/packing.js';
import { findLogs, findSpans, type SpanKey } from '../../store/sql/telemetry/record-writes.js';
import {
  logRows,
  readLogs,
  readSpans,
  spanRows,
  type LogRow,
  type SpanRow,
} from '../../store/sql/telemetry/records.js';
import { hashText, type HashedText } from '../../store/sql/telemetry/texts.js';
import { compareTimes } from '../../telemetry/time.js';
import type { Reading } from '../../telemetry/trace/reading.js';
import { mapContents, readAhead } from '../../telemetry/trace/segments/compact.js';
import type { Placed } from '../../telemetry/trace/segments/read-segments.js';
import { groupBy } from '../../util/group-by.js';
import { unpackLog, unpackSpan } from './prepared.js';
import { ReadingMaker, readWithOf } from './read-records.js';
import type { IngestTransaction, NewLog, NewSpan, TraceChange } from './stages.js';

/** Once the stored records that were read hold this much, they are compacted. */
const MAX_RAW_SIZE = 4 * 1024 * 1024;

/** A span's id, or a log's row. */
export const keyOf = ({ spanId, order }: Reading): string | number => spanId ?? order!;

/** Gives one transaction the readings of records, new and stored, and keeps the texts that readings refer to. */
export class TraceRecords {
  readonly readWith: number;
  readonly #tx: IngestTransaction;
  readonly #maker: ReadingMaker;
  /** The texts that were kept, and may not be stored yet. */
  readonly #kept = new Map<string, HashedText>();
  /** The ids of texts that a stored record or segment of a locked trace has a use of, so that they cannot go. */
  readonly #held = new Map<string, number>();

  constructor(tx: IngestTransaction) {
    this.#tx = tx;
    this.#maker = new ReadingMaker(tx.sessionKeys);
    this.readWith = readWithOf(tx.sessionKeys);
  }

  readonly keep = (body: string): string => {
    const text = hashText(body);
    if (!this.#held.has(text.hash)) this.#kept.set(text.hash, text);
    return text.hash;
  };

  hold(ids: Record<string, number>): void {
    for (const hash in ids) this.#held.set(hash, ids[hash]!);
  }

  /** The ids of texts that were kept here or while preparing, or that are held. It counts no use. */
  async idsOf(hashes: string[]): Promise<(hash: string) => number> {
    const others = hashes.filter((hash) => !this.#held.has(hash));
    await this.#tx.texts.find(others.flatMap((hash) => this.#kept.get(hash) ?? []));
    const ids = await this.#tx.texts.idsByHash(others);
    return (hash) => this.#held.get(hash) ?? ids.get(hash)!;
  }

  /** The readings of a trace's new records: its spans, and then its logs. */
  added({ spans, logs }: TraceChange): Reading[] {
    const readingOf = (record: NewSpan | NewLog) => {
      const { facts } = record.batch;
      const prepared = ('id' in record ? facts.logs : facts.spans).get(record.index);
      if (!prepared || facts.readWith !== this.readWith) return this.#unpack(record);
      // Views will be added, and what was prepared must stay as it is.
      const copy = mapContents(prepared, ({ value, views }) => ({ value, views: views && { ...views } }));
      if ('id' in record) copy.order = record.id;
      return copy;
    };
    return [...spans, ...logs].map(readingOf);
  }

  /** Reads every stored record of these traces. */
  async stored(changes: TraceChange[]): Promise<Map<number, Placed[]>> {
    const placed = new Map(changes.map(({ id }) => [id, [] as Placed[]]));
    if (changes.length === 0) return placed;
    const { sql } = this.#tx;
    const traceIds = new Map(changes.map(({ id, traceId }) => [id, traceId]));
    const spans = await spanRows(sql, [...placed.keys()]);
    // Neighbours in time repeat the same texts, and tell which views each other's content needs.
    spans.sort((a, b) => a.trace - b.trace || compareTimes(a.start_time_unix_nano, b.start_time_unix_nano));
    const logs = await logRows(sql, [...placed.keys()]);
    let raw: { row: SpanRow | LogRow; place: Placed }[] = [];
    let size = 0;
    for await (const [record, row] of this.#read(spans, logs, (trace) => traceIds.get(trace)!)) {
      const place = { record, role: 'role' in row ? row.role : 'other', sessionId: row.session_id };
      placed.get(row.trace!)!.push(place);
      raw.push({ row, place });
      if ((size += record.size ?? 0) < MAX_RAW_SIZE) continue;
      await this.#compact(raw, traceIds);
      [raw, size] = [[], 0];
      // A repeated history takes long to read and needs no query, and PostgreSQL ends a transaction that falls silent.
      await sql.value('SELECT 1');
    }
    return placed;
  }

  /** Reads some of a trace's records again, with their values. */
  async *reread(change: TraceChange, records: Reading[]): AsyncGenerator<[Reading, Reading]> {
    const wanted = new Map(records.map((record) => [keyOf(record), record]));
    for (const added of [...change.spans, ...change.logs]) {
      const key = 'id' in added ? added.id : added.prepared.span_id;
      const record = wanted.get(key);
      if (record && wanted.delete(key)) yield [record, this.#unpack(added)];
    }
    const keys = [...wanted.keys()];
    const spanKeys = keys.flatMap((key): SpanKey[] => (typeof key === 'string' ? [[change.id, key]] : []));
    const spans = await findSpans(this.#tx.sql, spanKeys);
    const logs = await findLogs(
      this.#tx.sql,
      keys.filter((key) => typeof key === 'number'),
    );
    for await (const [fresh] of this.#read(spans, logs, () => change.traceId))
      yield [wanted.get(keyOf(fresh))!, fresh];
  }

  #unpack(record: NewSpan | NewLog): Reading {
    return 'id' in record
      ? this.#maker.log(unpackLog(record.prepared), record.id)
      : this.#maker.span(unpackSpan(record.prepared));
  }

  async *#read(
    spans: SpanRow[],
    logs: LogRow[],
    traceIdOf: (trace: number) => string,
  ): AsyncGenerator<[Reading, SpanRow | LogRow]> {
    const { sql } = this.#tx;
    for await (const [span, row] of readSpans(sql, spans, ({ trace }) => traceIdOf(trace)))
      yield [this.#maker.span(span), row];
    for await (const [log, row] of readLogs(sql, logs)) yield [this.#maker.log(log, row.id), row];
  }

  async #compact(
    raw: { row: SpanRow | LogRow; place: Placed }[],
    traceIds: Map<number, string>,
  ): Promise<void> {
    const hashes: string[] = [];
    const keep = (text: string) => hashes[hashes.push(this.keep(text)) - 1]!;
    for (const [trace, group] of groupBy(raw, ({ row }) => row.trace!)) {
      const records = group.map(({ place }) => place.record);
      readAhead(traceIds.get(trace)!, records, keep).forEach(
        (record, at) => (group[at]!.place.record = record),
      );
    }
    if (hashes.length === 0) return;
    // A tool's result is usually one of its span's own texts, and then need not stay in memory.
    const own = new Set(raw.flatMap(({ row }) => textIdsOf(row)));
    for (const [hash, id] of await this.#tx.texts.idsByHash(hashes)) {
      if (!own.has(id)) continue;
      this.#held.set(hash, id);
      this.#kept.delete(hash);
    }
  }
}
