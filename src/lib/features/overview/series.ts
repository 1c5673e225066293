import { sumKnown } from '../../domain/measures.js';
import type { Overview, OverviewTotals } from '../../protocol/telemetry.js';
import type { ChartSeries } from '../../ui/plot.js';

export type Totals = Omit<OverviewTotals, 'sessions'> & { sessions?: number };

export interface Measure {
  of: (totals: Totals) => number | null;
  isLowerBound?: (totals: Totals) => boolean;
}

/** One model, or one environment, release or service. */
export type Group = Overview['all'] & { value: string | null; label: string };

const COLORS = 6;

export const lacksUsage = (totals: Totals): boolean => totals.partial;
/** A call without usage has no cost either. */
export const lacksCost = (totals: Totals): boolean => totals.partial || totals.partialCost;

export const TOKENS: Measure = {
  of: (totals) => sumKnown([totals.inputTokens, totals.outputTokens]),
  isLowerBound: lacksUsage,
};
export const COST: Measure = { of: (totals) => totals.cost, isLowerBound: lacksCost };

/** What the overview is broken down by, busiest first. */
export function groupsOf({ groupBy, groups, models }: Overview): Group[] {
  const all = groups
    ? groups.map((group) => ({ ...group, label: group.value ?? `no ${groupBy}` }))
    : models.map(({ model, ...series }) => ({ ...series, value: model, label: model ?? 'unknown model' }));
  return all.sort((a, b) => b.totals.calls - a.totals.calls);
}

export const colorAt = (rank: number): string => (rank < COLORS ? `series-${rank + 1}` : 'original');

/** A series for each of the busiest groups. */
export function byGroup(overview: Overview, { of, isLowerBound }: Measure): ChartSeries[] {
  return groupsOf(overview)
    .slice(0, COLORS)
    .map(({ label, buckets }, rank) => ({
      label,
      color: colorAt(rank),
      values: buckets.map(of),
      lowerBounds: isLowerBound && buckets.map(isLowerBound),
    }));
}

/** Like `byGroup`, plus an "other" series for the remainder, so that the stack adds up to the total. */
export function stackedByGroup(overview: Overview, measure: Measure): ChartSeries[] {
  const series = byGroup(overview, measure);
  const { buckets } = overview.all;
  const values = buckets.map((bucket, at) => {
    const left = (measure.of(bucket) ?? 0) - (sumKnown(series.map((one) => one.values[at] ?? null)) ?? 0);
    // Ignore floating-point error in sums of costs.
    return left > 1e-9 ? left : null;
  });
  const lowerBounds = measure.isLowerBound && buckets.map(measure.isLowerBound);
  return values.some(Boolean)
    ? [...series, { label: 'other', color: 'original', values, lowerBounds }]
    : series;
}

/** Rounds a dragged range to whole buckets. Each bucket is drawn centred on its start time. */
export function draggedPeriod(overview: Overview, from: number, to: number): { from: number; to: number } {
  const { bucketMs, bucketStarts } = overview;
  const first = bucketStarts[0] ?? 0;
  const startAt = (x: number) =>
    first + Math.min(bucketStarts.length - 1, Math.max(0, Math.round((x - first) / bucketMs))) * bucketMs;
  return { from: startAt(from), to: startAt(to) + bucketMs };
}
