import { addKnown } from '../../../src/lib/domain/measures.js';
import type { OverviewTotals } from '../../../src/lib/protocol/telemetry.js';
import { addLatencies, noCalls, type CallCounts, type ModelCalls } from './calls.js';

/** A tally as JSON holds it. Times and their counts alternate. */
export type SavedTally = [sessions: number, counts: CallCounts, latencies: number[]];

/** A running sum of sessions and their model calls. */
export class Tally {
  sessions = 0;
  readonly counts: CallCounts = noCalls();
  /** How many calls took each time. */
  readonly latencies = new Map<number, number>();
  #totals: OverviewTotals | undefined;

  addCalls(calls: ModelCalls): void {
    this.#addCounts(calls);
    addLatencies(this.latencies, calls.latencies);
  }

  save(): SavedTally {
    return [this.sessions, this.counts, [...this.latencies].flat()];
  }

  addSaved([sessions, counts, latencies]: SavedTally): void {
    this.sessions += sessions;
    this.#addCounts(counts);
    for (let at = 0; at < latencies.length; at += 2) this.#addLatency(latencies[at]!, latencies[at + 1]!);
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

  #addCounts(other: CallCounts): void {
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
