import type { Overview, OverviewGrouping, OverviewQuery } from '../../../../src/lib/protocol/telemetry.js';
import type { SessionScope } from '../../telemetry-store.js';
import { BucketCache } from './buckets.js';
import type { Connection } from './connection.js';
import { toCondition } from './filter.js';
import type { Labels, ModelCalls } from './session-rows.js';
import { Tally } from './tally.js';
import { chartTimelineOf, timelineOf } from './timeline.js';

/** Only the busiest models or groups get a series. An application can make up any number of names. */
export const MAX_SERIES = 50;

type Tallies = Map<string | null, Tally>;

interface Bucket {
  all: Tally;
  models: Tallies;
  groups: Tallies;
}

interface Row {
  calls: string;
  error_count: number;
  labels?: string;
}

function tallyFor(tallies: Tallies, key: string | null): Tally {
  const tally = tallies.get(key) ?? new Tally();
  tallies.set(key, tally);
  return tally;
}

function addSession({ all, models, groups }: Bucket, row: Row, groupBy?: OverviewGrouping): void {
  const wholes = [all];
  if (groupBy) wholes.push(tallyFor(groups, (JSON.parse(row.labels!) as Labels)[groupBy]?.[0] ?? null));
  for (const whole of wholes) {
    whole.sessions += 1;
    whole.counts.errors += row.error_count;
  }
  for (const calls of JSON.parse(row.calls) as ModelCalls[]) {
    for (const whole of wholes) whole.addCalls({ ...calls, errors: 0 });
    if (calls.calls === 0) continue;
    const tally = tallyFor(models, calls.model);
    tally.sessions += 1;
    tally.addCalls(calls);
  }
}

function sumOf(tallies: Iterable<Tally>): Tally {
  const sum = new Tally();
  for (const tally of tallies) sum.merge(tally);
  return sum;
}

const NOTHING = new Tally();

/** A series for each of the busiest keys, and one sum of the rest. `uncharted` counts only in the totals. */
function breakDown(charted: Tallies[], uncharted: Tallies[]) {
  const wholes: Tallies = new Map();
  for (const tallies of [...charted, ...uncharted])
    tallies.forEach((tally, key) => tallyFor(wholes, key).merge(tally));
  const ranked = [...wholes].sort(
    ([, a], [, b]) => b.counts.calls - a.counts.calls || b.sessions - a.sessions,
  );
  const series = ranked.slice(0, MAX_SERIES).map(([key, whole]) => ({
    key,
    totals: whole.totals(),
    buckets: charted.map((tallies) => (tallies.get(key) ?? NOTHING).totals()),
  }));
  const rest = ranked.slice(MAX_SERIES).map(([, whole]) => whole);
  // A session can use several of the remaining models, so their sessions cannot be added up.
  const { sessions: _sessions, ...totals } = sumOf(rest).totals();
  return { series, rest: rest.length > 0 ? { count: rest.length, totals } : undefined };
}

/**
 * Aggregates model calls over time. A call counts at its session's start, so a range on a chart selects the same
 * sessions as that range in the list.
 */
export class Overviews {
  readonly #caches = new Map<OverviewGrouping | undefined, BucketCache<Bucket, Row>>();
  readonly #sql: Connection;

  constructor(sql: Connection) {
    this.#sql = sql;
  }

  of({ groupBy, ...filter }: OverviewQuery & SessionScope): Overview {
    const cache = this.#cacheFor(groupBy);
    const condition = toCondition(this.#sql, filter);
    const timeline = chartTimelineOf(this.#sql, filter, condition);
    const charted = cache.sums(filter, timeline, condition);

    const { bucketMs, bucketStarts } = timeline;
    const sumsIn = (comparison: string, ms: number, period: SessionScope) => {
      const narrowed = {
        ...condition,
        where: `${condition.where} AND s.start_ms ${comparison} ?`,
        values: [...condition.values, ms],
      };
      const scope = { ...filter, ...period };
      return cache.sums(scope, timelineOf(this.#sql, scope, narrowed), narrowed);
    };
    const from = bucketStarts[0] ?? 0;
    const to = from + bucketMs * bucketStarts.length;
    const [earlier, later] = [sumsIn('<', from, { to: from }), sumsIn('>=', to, { from: to })];
    const uncharted = [...earlier, ...later];
    const sessionsIn = (buckets: Bucket[]) => buckets.reduce((count, { all }) => count + all.sessions, 0);

    const by = (kind: 'models' | 'groups') =>
      breakDown(
        charted.map((bucket) => bucket[kind]),
        uncharted.map((bucket) => bucket[kind]),
      );
    const [models, groups] = [by('models'), by('groups')];
    return {
      ...timeline,
      all: {
        totals: sumOf([...charted, ...uncharted].map(({ all }) => all)).totals(),
        buckets: charted.map(({ all }) => all.totals()),
      },
      models: models.series.map(({ key, ...series }) => ({ model: key, ...series })),
      ...(models.rest && { otherModels: models.rest }),
      ...(groupBy && {
        groupBy,
        groups: groups.series.map(({ key, ...series }) => ({ value: key, ...series })),
      }),
      ...(groups.rest && { otherGroups: groups.rest }),
      ...(uncharted.length > 0 && { uncharted: { earlier: sessionsIn(earlier), later: sessionsIn(later) } }),
    };
  }

  #cacheFor(groupBy: OverviewGrouping | undefined): BucketCache<Bucket, Row> {
    const cache =
      this.#caches.get(groupBy) ??
      new BucketCache<Bucket, Row>(this.#sql, {
        columns: `s.calls, s.error_count${groupBy ? ', s.labels' : ''}`,
        start: () => ({ all: new Tally(), models: new Map(), groups: new Map() }),
        add: (bucket, row) => addSession(bucket, row, groupBy),
        size: ({ all, models, groups }) =>
          all.latencies.size * (groupBy ? 3 : 2) + (models.size + groups.size) * 10,
      });
    this.#caches.set(groupBy, cache);
    return cache;
  }
}
