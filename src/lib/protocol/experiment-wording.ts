import type { Check, Difference, Experiment, SessionResult, Trial } from './experiment.js';
import { formatCost, formatDelta, formatDuration, formatTokens } from './format.js';

// What the pages and the reports both say of an experiment.

export type AmountFormat = (amount: number) => string;

export const formatShare: AmountFormat = (share) => `${Math.round(share * 100)}%`;

export interface ExperimentMeasure {
  key: 'checks' | 'cost' | 'tokens' | 'durationMs';
  label: string;
  format: AmountFormat;
  moreIsBetter: boolean;
}

export const EXPERIMENT_MEASURES: ExperimentMeasure[] = [
  { key: 'checks', label: 'Checks passed', format: formatShare, moreIsBetter: true },
  { key: 'cost', label: 'Cost', format: formatCost, moreIsBetter: false },
  { key: 'tokens', label: 'Tokens', format: formatTokens, moreIsBetter: false },
  { key: 'durationMs', label: 'Time', format: formatDuration, moreIsBetter: false },
];

export function formatInterval({ low, high }: Difference, format: AmountFormat): string {
  if (low === null || high === null) return 'needs two sessions';
  return `${formatDelta(low, format)} to ${formatDelta(high, format)}`;
}

export const trialsOf = ({ trials }: Experiment, session: SessionResult): Trial[] =>
  session.trials.map((position) => trials[position]!);

export function checkLabel(check: Check): string {
  switch (check.type) {
    case 'contains':
      return `Says "${check.text}"`;
    case 'not_contains':
      return `Never says "${check.text}"`;
    case 'matches':
      return `Matches /${check.pattern}/`;
    case 'tool_called':
      return `Calls ${check.tool}`;
    case 'tool_not_called':
      return `Never calls ${check.tool}`;
    case 'no_tool_error':
      return 'No tool fails';
    case 'max_cost':
      return `Costs at most $${check.dollars}`;
    case 'max_duration':
      return `Takes at most ${check.ms / 1000} s`;
    case 'rubric':
      return `Rubric: ${check.rubric}`;
  }
}
