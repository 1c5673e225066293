import type { Measures } from '$lib/protocol/conversation.js';
import { formatCost, formatCount, formatDuration, formatTokens } from '$lib/ui/format.js';

export interface Figure {
  label: string;
  key: Exclude<keyof Measures, 'partial' | 'partialCost'>;
  format: (value: number | null, partial?: boolean) => string;
}

/** The totals that matter most, in the order that every page gives them. */
export const FIGURES: Figure[] = [
  { label: 'Duration', key: 'durationMs', format: formatDuration },
  { label: 'Cost', key: 'estimatedCost', format: formatCost },
  { label: 'Tokens', key: 'totalTokens', format: formatTokens },
  { label: 'Tool calls', key: 'toolCallCount', format: formatCount },
];

export const isLowerBound = (measures: Measures, key: Figure['key']): boolean =>
  key === 'estimatedCost'
    ? measures.partial || measures.partialCost
    : key.endsWith('Tokens') && measures.partial;

export const figureOf = (measures: Measures, { key, format }: Figure): string =>
  format(measures[key], isLowerBound(measures, key));
