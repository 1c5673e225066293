import type { SessionFacets } from '../../../../src/lib/protocol/telemetry.js';
import type { SessionScope } from '../../telemetry-store.js';
import { BucketCache } from './buckets.js';
import type { Connection } from './connection.js';
import { LABEL_KINDS, type LabelKind, type Labels } from './session-rows.js';
import { timelineOf } from './timeline.js';

export const MAX_FACET_VALUES = 200;

type Counts = Map<string, number>;
type Bucket = { sessions: number } & Record<LabelKind, Counts>;

type LabelRow = { labels: string };

const emptyBucket = (): Bucket => ({
  sessions: 0,
  ...(Object.fromEntries(LABEL_KINDS.map((kind) => [kind, new Map()])) as Record<LabelKind, Counts>),
});

const increase = (counts: Counts, value: string, by: number) =>
  counts.set(value, (counts.get(value) ?? 0) + by);

function addSession(bucket: Bucket, row: LabelRow): void {
  const labels = JSON.parse(row.labels) as Labels;
  bucket.sessions += 1;
  for (const kind of LABEL_KINDS) for (const value of labels[kind] ?? []) increase(bucket[kind], value, 1);
}

export class Facets {
  readonly #cache: BucketCache<Bucket, LabelRow>;
  readonly #sql: Connection;

  constructor(sql: Connection) {
    this.#sql = sql;
    this.#cache = new BucketCache(sql, {
      columns: 's.labels',
      start: emptyBucket,
      add: addSession,
      size: (bucket) => LABEL_KINDS.reduce((size, kind) => size + bucket[kind].size, 0),
    });
  }

  /** Each facet ignores its own filter, so that the other values can still be chosen. */
  of(filter: SessionScope): SessionFacets {
    const timeline = timelineOf(this.#sql, filter);
    const matching = this.#cache.sums(filter, timeline);
    const facet = (kind: LabelKind) => {
      const buckets =
        filter[kind] === undefined ? matching : this.#cache.sums({ ...filter, [kind]: undefined }, timeline);
      const counts: Counts = new Map();
      for (const bucket of buckets) bucket[kind].forEach((count, value) => increase(counts, value, count));
      return Array.from(counts, ([value, count]) => ({ value, count }))
        .sort((a, b) => b.count - a.count || (a.value < b.value ? -1 : 1))
        .slice(0, MAX_FACET_VALUES);
    };
    return {
      total: matching.reduce((total, { sessions }) => total + sessions, 0),
      services: facet('service'),
      environments: facet('environment'),
      releases: facet('release'),
      users: facet('user'),
      models: facet('model'),
      tools: facet('tool'),
    };
  }
}
