import type { ScoreOverview, ScoreSummary } from '../../../src/lib/protocol/scores.js';
import { groupBy } from '../../util/group-by.js';
import { rankValues } from './facets.js';
import type { Timeline } from './timeline.js';

/** A summary lists this many labels. Its count includes the others. */
const MAX_LABELS_LISTED = 50;
/** A session's row lists this many names. */
export const MAX_NAMES_IN_ROW = 50;
export const MAX_NAMES_LISTED = 200;
const MAX_NAMES_CHARTED = 12;

/** The scores that share a name and a label. */
export interface ScoreGroup {
  name: string;
  label: string | null;
  count: number;
  /** How many of them have a number, and the mean of those. */
  numbers: number;
  mean: number | null;
}

/** Scores that are equal. */
export interface EqualScores {
  name: string;
  label: string | null;
  number: number | null;
  count: number;
}

export class ScoreSum {
  readonly #groups = new Map<string, Omit<ScoreGroup, 'mean'> & { total: number }>();

  add({ name, label, number, count }: EqualScores): void {
    const key = JSON.stringify([name, label]);
    let group = this.#groups.get(key);
    if (!group) this.#groups.set(key, (group = { name, label, count: 0, numbers: 0, total: 0 }));
    group.count += count;
    if (number === null) return;
    group.numbers += count;
    group.total += number * count;
  }

  get groups(): ScoreGroup[] {
    return Array.from(this.#groups.values(), ({ total, ...group }) => ({
      ...group,
      mean: group.numbers === 0 ? null : total / group.numbers,
    }));
  }

  get size(): number {
    return this.#groups.size * 5;
  }
}

function summarize(groups: ScoreGroup[]): Omit<ScoreSummary, 'name'> {
  const labels = new Map<string, number>();
  for (const { label, count } of groups)
    if (label !== null) labels.set(label, (labels.get(label) ?? 0) + count);
  const total = (of: (group: ScoreGroup) => number) => groups.reduce((sum, group) => sum + of(group), 0);
  const numbers = total((group) => group.numbers);
  return {
    count: total((group) => group.count),
    mean: numbers === 0 ? null : total((group) => (group.mean ?? 0) * (group.numbers / numbers)),
    labels: rankValues(labels, MAX_LABELS_LISTED),
  };
}

/** The most used first. */
export function summarizeByName(groups: ScoreGroup[]): ScoreSummary[] {
  return Array.from(
    groupBy(groups, ({ name }) => name),
    ([name, own]) => ({ name, ...summarize(own) }),
  ).sort((a, b) => b.count - a.count || (a.name < b.name ? -1 : 1));
}

/** Charts the `wanted` names, and then the most used. */
export function scoreOverviewOf(timeline: Timeline, sums: ScoreSum[], wanted: Set<unknown>): ScoreOverview {
  const buckets = sums.map((sum) => sum.groups);
  const totals = summarizeByName(buckets.flat()).sort(
    (a, b) => Number(wanted.has(b.name)) - Number(wanted.has(a.name)),
  );
  const scores = totals.slice(0, MAX_NAMES_CHARTED).map((total) => ({
    ...total,
    buckets: buckets.map((groups) => summarize(groups.filter(({ name }) => name === total.name))),
  }));
  return { ...timeline, scores, omitted: totals.length - scores.length };
}
