import { LABEL_KINDS, type LabelKind, type Labels } from './calls.js';

export const MAX_FACET_VALUES = 200;

type Counts = Map<string, number>;

const increase = (counts: Counts, value: string, by: number) =>
  counts.set(value, (counts.get(value) ?? 0) + by);

/** The most frequent values first. */
export const rankValues = (counts: Counts, limit: number): { value: string; count: number }[] =>
  Array.from(counts, ([value, count]) => ({ value, count }))
    .sort((a, b) => b.count - a.count || (a.value < b.value ? -1 : 1))
    .slice(0, limit);

/** How many sessions have each label. */
export class LabelSum {
  sessions = 0;
  readonly counts = Object.fromEntries(LABEL_KINDS.map((kind) => [kind, new Map()])) as Record<
    LabelKind,
    Counts
  >;

  addSession(labels: Labels): void {
    this.sessions += 1;
    for (const kind of LABEL_KINDS)
      for (const value of labels[kind] ?? []) increase(this.counts[kind], value, 1);
  }

  save(): string {
    return JSON.stringify([this.sessions, LABEL_KINDS.map((kind) => [kind, [...this.counts[kind]]])]);
  }

  addSaved(text: string): void {
    const [sessions, kinds] = JSON.parse(text) as [number, [LabelKind, [string, number][]][]];
    this.sessions += sessions;
    for (const [kind, counts] of kinds)
      for (const [value, count] of counts) increase(this.counts[kind], value, count);
  }

  /** Roughly how many items it holds. */
  get size(): number {
    return LABEL_KINDS.reduce((size, kind) => size + this.counts[kind].size, 0);
  }
}

export function facetOf(sums: LabelSum[], kind: LabelKind): { value: string; count: number }[] {
  const counts: Counts = new Map();
  for (const sum of sums) sum.counts[kind].forEach((count, value) => increase(counts, value, count));
  return rankValues(counts, MAX_FACET_VALUES);
}
