import type { Overview, OverviewTotals } from '../../../../src/lib/protocol/telemetry.js';
import type { SessionScope } from '../../telemetry-store.js';
import { BucketCache, timelineOf } from './buckets.js';
import type { Connection } from './connection.js';
import { toCondition } from './filter.js';
import { addKnown, noCalls, type ModelCalls } from './session-rows.js';

type Counts = Omit<ModelCalls, 'model' | 'latencies'>;

/** Rounds to three significant digits, which bounds a tally's size however many calls it counts. */
function rounded(ms: number): number {
  if (ms < 100) return ms;
  const unit = 10 ** (Math.floor(Math.log10(ms)) - 2);
  return Math.round(ms / unit) * unit;
}

class Tally {
  sessions = 0;
  readonly counts: Counts = noCalls();
  /** How many calls took each time. */
  readonly latencies = new Map<number, number>();
  #totals: OverviewTotals | undefined;

  addCalls(calls: ModelCalls): void {
    this.#addCounts(calls);
    for (const ms of calls.latencies) this.#addLatency(rounded(ms), 1);
  }

  merge(other: Tally): void {
    this.sessions += other.sessions;
    this.#addCounts(other.counts);
    other.latencies.forEach((count, ms) => this.#addLatency(ms, count));
  }

  /** The result is cached, so add nothing after calling this. */
  totals(): OverviewTotals {
    if (this.#totals) return this.#totals;
    const times = Float64Array.from(this.latencies.keys()).sort();
    const timed = times.reduce((sum, ms) => sum + (this.latencies.get(ms) ?? 0), 0);
    const percentile = (fraction: number) => {
      let seen = 0;
      return times.find((ms) => (seen += this.latencies.get(ms) ?? 0) >= fraction * timed) ?? null;
    };
    const [latencyP50, latencyP95, latencyP99] = [percentile(0.5), percentile(0.95), percentile(0.99)];
    return (this.#totals = { sessions: this.sessions, ...this.counts, latencyP50, latencyP95, latencyP99 });
  }

  #addCounts(other: Counts): void {
    const { counts } = this;
    counts.calls += other.calls;
    counts.errors += other.errors;
    counts.inputTokens = addKnown(counts.inputTokens, other.inputTokens);
    counts.outputTokens = addKnown(counts.outputTokens, other.outputTokens);
    counts.cost = addKnown(counts.cost, other.cost);
    counts.partial ||= other.partial;
    counts.partialCost ||= other.partialCost;
  }

  #addLatency(ms: number, count: number): void {
    this.latencies.set(ms, (this.latencies.get(ms) ?? 0) + count);
  }
}

interface Bucket {
  all: Tally;
  models: Map<string | null, Tally>;
}

function addSession({ all, models }: Bucket, json: string, errors: number): void {
  all.sessions += 1;
  all.counts.errors += errors;
  for (const calls of JSON.parse(json) as ModelCalls[]) {
    const tally = models.get(calls.model) ?? new Tally();
    models.set(calls.model, tally);
    tally.sessions += 1;
    tally.addCalls(calls);
    all.addCalls({ ...calls, errors: 0 });
  }
}

const NOTHING = new Tally();

function seriesOf(tallies: Tally[]): Overview['all'] {
  const whole = new Tally();
  for (const tally of tallies) whole.merge(tally);
  return { totals: whole.totals(), buckets: tallies.map((tally) => tally.totals()) };
}

/**
 * Aggregates model calls over time. A call counts at its session's start, so a range on a chart selects the same
 * sessions as that range in the list.
 */
export class Overviews {
  readonly #cache: BucketCache<Bucket>;
  readonly #sql: Connection;

  constructor(sql: Connection) {
    this.#sql = sql;
    this.#cache = new BucketCache<Bucket>(sql, {
      column: 'calls',
      start: () => ({ all: new Tally(), models: new Map() }),
      add: addSession,
      size: ({ all, models }) => all.latencies.size * 2 + models.size * 10,
    });
  }

  of(filter: SessionScope): Overview {
    const condition = toCondition(this.#sql, filter);
    const timeline = timelineOf(this.#sql, filter, condition);
    const buckets = this.#cache.sums(filter, timeline, condition);
    const models = [...new Set(buckets.flatMap((bucket) => [...bucket.models.keys()]))].map((model) => ({
      model,
      ...seriesOf(buckets.map((bucket) => bucket.models.get(model) ?? NOTHING)),
    }));
    models.sort((a, b) => b.totals.calls - a.totals.calls);
    return { ...timeline, all: seriesOf(buckets.map(({ all }) => all)), models };
  }
}
