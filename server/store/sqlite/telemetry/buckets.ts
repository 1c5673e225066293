import { LRUCache } from 'lru-cache';
import type { SessionScope } from '../../telemetry-store.js';
import { scoreStateFor } from '../scores/joins.js';
import type { Connection } from './connection.js';
import { pageOfSessions, toCondition, type Condition } from './filter.js';
import { HOUR_MS } from './session-rows.js';
import { digest } from './shared-texts.js';

const MAX_BUCKETS = 48;
const CACHED_ITEMS = 300_000;
const STEPS_MS = [
  ...[1, 5, 15, 30].map((seconds) => seconds * 1000),
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * 60_000),
  ...[1, 2, 3, 6, 12].map((hours) => hours * HOUR_MS),
  ...[1, 2, 7, 14, 30, 90, 365].map((days) => days * 24 * HOUR_MS),
];

export interface Timeline {
  bucketMs: number;
  bucketStarts: number[];
}

/** Splits the range of the matching sessions' start times into a few dozen buckets of a round size. */
export function timelineOf(sql: Connection, filter: SessionScope, narrowed?: Condition): Timeline {
  const condition = narrowed ?? toCondition(sql, { from: filter.from, to: filter.to, replays: true });
  const [first, last] = ['ASC', 'DESC'].map((order) => {
    const [id = null] = pageOfSessions(sql, condition, `s.start_ms ${order}`, { limit: 1, offset: 0 });
    return sql.value<number>('SELECT start_ms FROM sessions WHERE id = ?', id);
  });
  if (first === undefined || last === undefined) return { bucketMs: HOUR_MS, bucketStarts: [] };
  const count = (ms: number) => Math.floor(last / ms) - Math.floor(first / ms) + 1;
  const bucketMs = STEPS_MS.find((ms) => count(ms) <= MAX_BUCKETS) ?? 3650 * 24 * HOUR_MS;
  const start = Math.floor(first / bucketMs) * bucketMs;
  return {
    bucketMs,
    bucketStarts: Array.from({ length: count(bucketMs) }, (_, at) => start + at * bucketMs),
  };
}

interface Row {
  id: number;
  start_ms: number;
  error_count: number;
  json: string;
}

export interface Aggregator<Sum> {
  /** The column of `sessions` that `add` takes. */
  column: 'calls' | 'labels';
  start(): Sum;
  add(sum: Sum, json: string, errors: number): void;
  /** Roughly how many items the sum holds. */
  size(sum: Sum): number;
}

/** Sums sessions bucket by bucket. A bucket is read again only after one of its sessions has changed. */
export class BucketCache<Sum> {
  readonly #sums = new LRUCache<string, { version: number; sum: Sum }>({ maxSize: CACHED_ITEMS });
  readonly #sql: Connection;
  readonly #aggregator: Aggregator<Sum>;

  constructor(sql: Connection, aggregator: Aggregator<Sum>) {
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
    const select = `SELECT s.id, s.start_ms, s.error_count, s.${this.#aggregator.column} AS json FROM`;
    const rows = selective
      ? this.#sql.each<Row>(`${select} sessions s NOT INDEXED WHERE ${where}`, ...values)
      : this.#sql.each<Row>(
          `${select} json_each(?) b CROSS JOIN sessions s INDEXED BY sessions_by_start
           WHERE s.start_ms >= b.value AND s.start_ms < b.value + ? AND ${where}`,
          JSON.stringify([...stale.keys()]),
          bucketMs,
          ...values,
        );
    for (const row of rows) {
      const bucket = stale.get(Math.floor(row.start_ms / bucketMs) * bucketMs);
      if (bucket && (!postFilter || postFilter(row.id)))
        this.#aggregator.add(bucket.sum, row.json, row.error_count);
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
