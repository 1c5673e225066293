import type { Measures } from '../protocol/conversation.js';
import { formatCost, formatCount, formatDuration, formatTokens } from './format.js';

export interface MeasureKind {
  key: 'durationMs' | 'timeToFirstTokenMs' | 'totalTokens' | 'estimatedCost' | 'toolCallCount';
  label: string;
  format(amount: number | null, isLowerBound?: boolean): string;
  isLowerBound?(measures: Measures): boolean;
}

export const MEASURE_KINDS: MeasureKind[] = [
  { key: 'durationMs', label: 'Duration', format: formatDuration },
  { key: 'timeToFirstTokenMs', label: 'First token', format: formatDuration },
  { key: 'totalTokens', label: 'Tokens', format: formatTokens, isLowerBound: ({ partial }) => partial },
  {
    key: 'estimatedCost',
    label: 'Cost',
    format: formatCost,
    isLowerBound: ({ partial, partialCost }) => partial || partialCost,
  },
  { key: 'toolCallCount', label: 'Tool calls', format: formatCount },
];

/** Those that are shown where space is short. */
export const MAIN_MEASURE_KINDS = MEASURE_KINDS.filter(
  ({ key }) => key !== 'timeToFirstTokenMs' && key !== 'toolCallCount',
);

export const formatMeasure = (kind: MeasureKind, measures: Measures): string =>
  kind.format(measures[kind.key], kind.isLowerBound?.(measures));

export interface Difference {
  amount: number;
  /** The amount as a fraction of the control's value. Null when that value is 0. */
  share: number | null;
}

/** Variant minus control. Null if either is unknown or only a lower bound, since even the sign could be wrong. */
export function differenceOf(
  kind: MeasureKind,
  control: Measures | null | undefined,
  variant: Measures | null | undefined,
): Difference | null {
  if (!control || !variant || kind.isLowerBound?.(control) || kind.isLowerBound?.(variant)) return null;
  const [before, after] = [control[kind.key], variant[kind.key]];
  if (before === null || after === null) return null;
  // Sums of the same costs can differ in their last bit.
  const amount = Math.abs(after - before) < 1e-12 ? 0 : after - before;
  return { amount, share: before === 0 ? null : amount / before };
}
