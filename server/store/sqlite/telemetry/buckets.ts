import { LRUCache } from 'lru-cache';
import type { SessionScope } from '../../telemetry-store.js';
import { scoreStateFor } from '../scores/joins.js';
import type { Connection } from './connection.js';
import { toCondition, type Condition } from './filter.js';
import { HOUR_MS } from './session-rows.js';
import { digest } from './shared-texts.js';
import type { Timeline } from './timeline.js';

const CACHED_ITEMS = 300_000;

export interface Aggregator<Sum, Row> {
  /** The columns of `sessions s` that `add` takes. */
  columns: string;
  start(): Sum;
  add(sum: Sum, row: Row): void;
  /** Roughly how many items the sum holds. */
  size(sum: Sum): number;
}

/** Sums sessions bucket by bucket. A bucket is read again only after one of its sessions has changed. */
export class BucketCache<Sum, Row> {
  readonly #sums = new LRUCache<string, { version: number; sum: Sum }>({ maxSize: CACHED_ITEMS });
  readonly #sql: Connection;
  readonly #aggregator: Aggregator<Sum, Row>;

  constructor(sql: Connection, aggregator: Aggregator<Sum, Row>) {
    this.#sql = sql;
    this.#aggregator = aggregator;
  }

  sums(filter: SessionScope, { bucketMs, bucketStarts }: Timeline, known?: Condition): Sum[] {
    const { from = -Infinity, to = Infinity, ...otherFilters } = filter;
    const filterKey = digest(JSON.stringify([otherFilters, scoreStateFor(this.#sql, filter)]));
    const stale = new Map<number, { key: string; version: number; sum: Sum }>();
    const sums = bucketStarts.map((start) => {
      const key = `${Math.max(from, start)} ${Math.min(to, start + bucketMs)} ${filterKey}`;
      const version = this.#version(start, start + bucketMs);
      // A set's members can change while no session does.
      const cached = filter.set === undefined ? this.#sums.get(key) : undefined;
      if (cached?.version === version) return cached.sum;
      const sum = this.#aggregator.start();
      stale.set(start, { key, version, sum });
      return sum;
    });
    if (stale.size === 0) return sums;

    const { where, values, selective, postFilter } = known ?? toCondition(this.#sql, filter);
    const select = `SELECT s.id, s.start_ms, ${this.#aggregator.columns} FROM`;
    type Found = Row & { id: number; start_ms: number };
    const rows = selective
      ? this.#sql.each<Found>(`${select} sessions s NOT INDEXED WHERE ${where}`, ...values)
      : this.#sql.each<Found>(
          `${select} json_each(?) b CROSS JOIN sessions s INDEXED BY sessions_by_start
           WHERE s.start_ms >= b.value AND s.start_ms < b.value + ? AND ${where}`,
          JSON.stringify([...stale.keys()]),
          bucketMs,
          ...values,
        );
    for (const row of rows) {
      const bucket = stale.get(Math.floor(row.start_ms / bucketMs) * bucketMs);
      if (bucket && (!postFilter || postFilter(row.id))) this.#aggregator.add(bucket.sum, row);
    }
    for (const { key, version, sum } of stale.values())
      this.#sums.set(key, { version, sum }, { size: 10 + this.#aggregator.size(sum) });
    return sums;
  }

  #version(fromMs: number, toMs: number): number {
    const query = 'SELECT total(version) FROM hours WHERE hour >= ? AND hour < ?';
    return this.#sql.value<number>(query, Math.floor(fromMs / HOUR_MS), Math.ceil(toMs / HOUR_MS)) ?? 0;
  }
}
