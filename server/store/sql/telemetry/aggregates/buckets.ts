import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { HOUR_MS } from '../../../../../src/lib/domain/clock.js';
import type { Timeline } from '../../../../telemetry/aggregates/timeline.js';
import type { SessionScope } from '../../../telemetry-store.js';
import type { Sql } from '../../sql.js';
import type { Condition } from '../list/filter.js';
import type { Aggregator } from './aggregators.js';
import { addStoredSums } from './hour-sums.js';
import { versionsOf } from './hours.js';
import { scanSessions, type Period } from './scan.js';

const CACHED_ITEMS = 300_000;

/** A filter within one snapshot. */
export interface Selection {
  filter: SessionScope;
  /** Only needed if something has to be read. */
  condition(): Promise<Condition>;
  /** Changes whenever scores may have changed the sums. */
  scoreState: unknown;
}

/** Whether it takes every session but replays, as stored sums do. */
const isPlain = ({ from: _from, to: _to, replays, ...others }: SessionScope): boolean =>
  !replays && Object.values(others).every((value) => value === undefined);

function joinAdjacent(periods: Period[]): Period[] {
  const joined: Period[] = [];
  for (const { from, to } of periods) {
    if (joined.at(-1)?.to === from) joined.at(-1)!.to = to;
    else joined.push({ from, to });
  }
  return joined;
}

/** Sums sessions bucket by bucket. A bucket is read again only after one of its sessions has changed. */
export class BucketCache<Sum extends { size: number }> {
  readonly #sums = new LRUCache<string, { version: number; sum: Sum }>({ maxSize: CACHED_ITEMS });
  readonly #aggregator: Aggregator<Sum>;

  constructor(aggregator: Aggregator<Sum>) {
    this.#aggregator = aggregator;
  }

  async sums(sql: Sql, selection: Selection, { bucketMs, bucketStarts }: Timeline): Promise<Sum[]> {
    if (bucketStarts.length === 0) return [];
    const { from = -Infinity, to = Infinity, ...filter } = selection.filter;
    const filterKey = createHash('sha1')
      .update(JSON.stringify([filter, selection.scoreState]))
      .digest('base64');
    const versionAt = await versionsOf(sql, bucketMs, bucketStarts[0]!, bucketStarts.at(-1)! + bucketMs);
    const stale = new Map<number, Period & { key: string; version: number; sum: Sum }>();
    const sums = bucketStarts.map((start) => {
      const period = { from: Math.max(from, start), to: Math.min(to, start + bucketMs) };
      // A version covers the whole bucket, so versions of buckets of different sizes cannot be compared.
      const key = `${period.from} ${period.to} ${bucketMs} ${filterKey}`;
      const version = versionAt(start);
      // A set's members can change while no session does.
      const cached = filter.set === undefined ? this.#sums.get(key) : undefined;
      if (cached?.version === version) return cached.sum;
      const sum = this.#aggregator.start();
      stale.set(start, { ...period, key, version, sum });
      return sum;
    });

    const sumAt = (ms: number) => stale.get(Math.floor(ms / bucketMs) * bucketMs)!.sum;
    for (const period of joinAdjacent([...stale.values()]))
      await this.#add(sql, selection, period, bucketMs, sumAt);
    for (const { key, version, sum } of stale.values())
      this.#sums.set(key, { version, sum }, { size: 10 + sum.size });
    return sums;
  }

  async #add(sql: Sql, selection: Selection, whole: Period, bucketMs: number, sumAt: (ms: number) => Sum) {
    const { stored, columns } = this.#aggregator;
    const usesStored = stored && bucketMs >= HOUR_MS && isPlain(selection.filter);
    for (const period of usesStored ? await addStoredSums(sql, stored, whole, sumAt) : [whole]) {
      for await (const rows of scanSessions(sql, await selection.condition(), period, columns)) {
        await this.#aggregator.add(
          sql,
          rows.map((row) => [row, sumAt(row.start_ms)]),
        );
      }
    }
  }
}
