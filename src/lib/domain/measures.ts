import type { Measures } from '../protocol/conversation.js';

export const UNKNOWN_MEASURES: Measures = {
  durationMs: null,
  timeToFirstTokenMs: null,
  inputTokens: null,
  cachedInputTokens: null,
  outputTokens: null,
  totalTokens: null,
  estimatedCost: null,
  toolCallCount: 0,
  partial: false,
  partialCost: false,
};

export const addKnown = (sum: number | null, value: number | null | undefined): number | null =>
  value == null ? sum : (sum ?? 0) + value;

/** The sum of the known values, or null if none is known. */
export function sumKnown(values: (number | null)[]): number | null {
  return values.reduce<number | null>(addKnown, null);
}

/** A running sum of turns' measures. */
export interface MeasureSum {
  sums: Measures;
  /** How many turns had a time to first token. */
  timed: number;
  lacksTokens: boolean;
  lacksCost: boolean;
}

export const noMeasures = (): MeasureSum => ({
  sums: { ...UNKNOWN_MEASURES },
  timed: 0,
  lacksTokens: false,
  lacksCost: false,
});

export function addMeasures(sum: MeasureSum, item: Measures): void {
  const { sums } = sum;
  // Spelled out, because a long run sums all its turns at every commit, and a loop over keys is many times slower.
  sums.durationMs = addKnown(sums.durationMs, item.durationMs);
  sums.timeToFirstTokenMs = addKnown(sums.timeToFirstTokenMs, item.timeToFirstTokenMs);
  sums.inputTokens = addKnown(sums.inputTokens, item.inputTokens);
  sums.cachedInputTokens = addKnown(sums.cachedInputTokens, item.cachedInputTokens);
  sums.outputTokens = addKnown(sums.outputTokens, item.outputTokens);
  sums.totalTokens = addKnown(sums.totalTokens, item.totalTokens);
  sums.estimatedCost = addKnown(sums.estimatedCost, item.estimatedCost);
  sums.toolCallCount += item.toolCallCount;
  sums.partial ||= Boolean(item.partial);
  sums.partialCost ||= Boolean(item.partialCost);
  sums.refused = (sums.refused ?? true) && Boolean(item.refused);
  if (item.timeToFirstTokenMs !== null) sum.timed += 1;
  sum.lacksTokens ||= item.totalTokens === null && !item.refused;
  sum.lacksCost ||= item.estimatedCost === null && !item.refused;
}

/** Time to first token is the mean, since its sum means nothing. */
export function totalOf({ sums: { refused, ...sums }, timed, lacksTokens, lacksCost }: MeasureSum): Measures {
  return {
    ...sums,
    timeToFirstTokenMs: timed ? (sums.timeToFirstTokenMs ?? 0) / timed : null,
    partial: sums.partial || (lacksTokens && sums.totalTokens !== null),
    partialCost: sums.partialCost || (lacksCost && sums.estimatedCost !== null),
    ...(refused && { refused }),
  };
}

/** Totals over turns. */
export function sumMeasures(all: Measures[]): Measures {
  const sum = noMeasures();
  for (const item of all) addMeasures(sum, item);
  return totalOf(sum);
}
