export const LABEL_KINDS = ['service', 'environment', 'release', 'user', 'model', 'tool'] as const;
export type LabelKind = (typeof LABEL_KINDS)[number];
/** A row that an older release wrote lacks the newer kinds until it is derived again. */
export type Labels = Partial<Record<LabelKind, string[]>>;

/** The milliseconds that one call took, or those and how many calls took them. */
export type Latency = number | [ms: number, count: number];

export interface CallCounts {
  calls: number;
  errors: number;
  inputTokens: number | null;
  outputTokens: number | null;
  cost: number | null;
  partial: boolean;
  partialCost: boolean;
}

/** A session's calls to one model. */
export interface ModelCalls extends CallCounts {
  model: string | null;
  latencies: Latency[];
}

export const noCalls = (): CallCounts => ({
  calls: 0,
  errors: 0,
  inputTokens: null,
  outputTokens: null,
  cost: null,
  partial: false,
  partialCost: false,
});

/** Rounds to three significant digits, which bounds the number of different times. */
function rounded(ms: number): number {
  if (ms < 100) return ms;
  let unit = 1;
  while (ms >= unit * 1000) unit *= 10;
  return Math.round(ms / unit) * unit;
}

/** Adds latencies to the counts of how many calls took each time. */
export function addLatencies(counts: Map<number, number>, latencies: Iterable<Latency>): void {
  for (const latency of latencies) {
    const isSingle = typeof latency === 'number';
    const ms = rounded(isSingle ? latency : latency[0]);
    counts.set(ms, (counts.get(ms) ?? 0) + (isSingle ? 1 : latency[1]));
  }
}

/** The same latencies, rounded and in order, in a list that stays short however many calls there are. */
export function countLatencies(latencies: Iterable<Latency>): Latency[] {
  const counts = new Map<number, number>();
  addLatencies(counts, latencies);
  return [...counts].sort(([a], [b]) => a - b).map(([ms, count]) => (count === 1 ? ms : [ms, count]));
}
