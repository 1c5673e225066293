import { parseJson, stringifyJson } from '../../../src/lib/domain/json.js';
import type { Json } from '../../../src/lib/protocol/json.js';
import {
  deleteSegments,
  firstSegmentWith,
  insertKeys,
  insertSegments,
  loadSegments,
  packSegment,
  textIdsOfSegment,
} from '../../store/sql/telemetry/segments.js';
import { digest } from '../../store/sql/telemetry/texts.js';
import type { WriteTransaction } from '../../store/sql/telemetry/transaction.js';
import type { FragmentPart } from '../../telemetry/fragment.js';
import { largeValuesIn } from '../../telemetry/large-values.js';
import { decodeSegment, encodeSegment } from '../../telemetry/trace/segments/encoding.js';
import type { ReadSegment, Segment } from '../../telemetry/trace/segments/read-segments.js';
import { groupBy } from '../../util/group-by.js';
import type { TraceRecords } from './trace-records.js';

/** The stored segments of one long trace, during a transaction. */
export class TraceSegments {
  readonly #tx: WriteTransaction;
  readonly #records: TraceRecords;
  readonly #trace: number;
  /** Parsed shared texts by hash, so that what many segments repeat is in memory once. */
  readonly #values = new Map<string, Json>();

  constructor(tx: WriteTransaction, records: TraceRecords, trace: number) {
    this.#tx = tx;
    this.#records = records;
    this.#trace = trace;
  }

  async load(from: number, to: number): Promise<Segment[]> {
    const rows = await loadSegments(this.#tx.sql, this.#trace, from, to);
    const needed = new Map(
      rows.flatMap(({ texts }) => Object.entries(texts.needs)).filter(([hash]) => !this.#values.has(hash)),
    );
    const bodies = await this.#tx.texts.load(needed.values());
    for (const [hash, id] of needed) this.#values.set(hash, parseJson(bodies.get(id)!));
    return rows.map((row) => decodeSegment(row.json(), (hash) => this.#values.get(hash)!));
  }

  firstWith(keys: Set<string>): Promise<number | undefined> {
    return firstSegmentWith(this.#tx.sql, this.#trace, keys);
  }

  /** Removes the segments from `from` on, and returns the fingerprint of each one's steps. */
  async remove(from: number): Promise<Map<number, string>> {
    const rows = await deleteSegments(this.#tx.sql, this.#trace, from);
    for (const { texts } of rows) {
      this.#records.hold({ ...texts.needs, ...texts.refersTo });
      this.#tx.texts.release(textIdsOfSegment(texts));
    }
    return new Map(rows.map(({ segment, steps }) => [segment, steps]));
  }

  /** Stores segments from `from` on, and seals all but the last. Returns the fingerprint of each one's steps. */
  async add(
    from: number,
    segments: ReadSegment[],
    parts: Map<string | null, FragmentPart[]>,
  ): Promise<Map<number, string>> {
    const partsOf = groupBy(
      [...parts].flatMap(([sessionId, own]) => own.map((part) => ({ sessionId, part }))),
      ({ part }) => part.part,
    );
    const encoded = segments.map((segment, index) => {
      const own = partsOf.get(from + index) ?? [];
      const { json, needs, refersTo } = encodeSegment(segment, this.#records.keep);
      for (const { part } of own) for (const { hash } of largeValuesIn(part)) refersTo.push(hash);
      const steps = own.length > 0 ? digest(stringifyJson(own)) : '';
      return { segment: from + index, steps, needs, refersTo, body: packSegment(json) };
    });
    const idOf = await this.#records.idsOf(encoded.flatMap(({ needs, refersTo }) => [...needs, ...refersTo]));
    const byHash = (hashes: string[]) => Object.fromEntries(hashes.map((hash) => [hash, idOf(hash)]));
    const rows = encoded.map(({ needs, refersTo, ...row }) => ({
      ...row,
      texts: { needs: byHash(needs), refersTo: byHash(refersTo) },
    }));
    for (const { texts } of rows) this.#tx.texts.retain(textIdsOfSegment(texts));
    await insertSegments(this.#tx.sql, this.#trace, rows);
    const sealed = segments.slice(0, -1).map(({ keys }) => keys);
    await insertKeys(this.#tx.sql, this.#trace, from, sealed);
    return new Map(rows.map(({ segment, steps }) => [segment, steps]));
  }
}
