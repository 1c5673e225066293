import type {
  Difference,
  Experiment,
  ExperimentChange,
  NotCarried,
  SessionResult,
  Trial,
} from '../protocol/experiment.js';
import { checkLabel } from './check-wording.js';
import {
  formatCost,
  formatDelta,
  formatDuration,
  formatShare,
  formatTokens,
  formatCount,
  plural,
} from './format.js';
import { describeReproduction, isFarFromOriginal } from './reproduction.js';

export { checkLabel };

// Text about an experiment that the pages and the reports share.

export type AmountFormat = (amount: number) => string;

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

/** Warns of each check that no arm ever passed. Its text or tool name is often misspelt. */
export function describeUnpassedChecks({
  results,
  checks,
}: Pick<Experiment, 'results' | 'checks'>): string[] {
  return results.checks.flatMap((tallies, index) => {
    const arms = Object.values(tallies);
    const never = arms.some(({ of }) => of > 0) && arms.every(({ passed }) => passed === 0);
    return never
      ? `No arm ever passed this check, so it cannot show a regression: ${checkLabel(checks[index]!)}.`
      : [];
  });
}

/** How closely the control reproduced the originals, with a warning if it is far from them. */
export function describeControl({ results: { reproduction } }: Pick<Experiment, 'results'>): string | null {
  if (!reproduction) return null;
  const sentence = describeReproduction(reproduction);
  if (!isFarFromOriginal(reproduction)) return sentence;
  return `The control is far from the original, so the conclusion may not hold for the recorded agent. ${sentence}`;
}

export function describeCostCaps({ costCap, config }: Pick<Experiment, 'costCap' | 'config'>): string[] {
  return [
    ...(costCap == null ? [] : [`total cost cap ${formatCost(costCap)}`]),
    ...(config.costCap == null ? [] : [`cost cap for each run ${formatCost(config.costCap)}`]),
  ];
}

export const formatSessionCount = (
  { sessions }: ExperimentChange | NotCarried,
  { sessionsTried }: Experiment,
): string => `${formatCount(sessions)} of ${plural(sessionsTried, 'session')}`;

export const describeNotCarried = ({ message, varies }: NotCarried): string =>
  varies ? `For example: ${message}` : message;

/** A session's outcome for the variant, or the reason why it has none. */
export function sessionOutcome(experiment: Experiment, session: SessionResult): string {
  if (session.outcome) return session.outcome;
  const trials = trialsOf(experiment, session);
  if (trials.some(({ unchanged }) => unchanged)) return 'nothing to change';
  return trials.some(({ noResult }) => noResult) ? 'no result' : 'not scored';
}
