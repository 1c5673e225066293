import type { ExperimentMeasure } from '$lib/domain/experiment-wording.js';
import type { ArmOutcome, Trial } from '$lib/protocol/experiment.js';
import type { ArmName } from '$lib/protocol/run.js';

function meanOfKnown(values: (number | null)[]): number | null {
  const known = values.filter((value) => value !== null);
  return known.length ? known.reduce((sum, value) => sum + value, 0) / known.length : null;
}

const sharePassed = ({ checks }: ArmOutcome) =>
  meanOfKnown(checks.map(({ passed }) => (passed === null ? null : Number(passed))));

/** One arm's mean over a session's finished repeats that have a result. */
export function sessionMean(trials: Trial[], arm: ArmName, key: ExperimentMeasure['key']): number | null {
  const outcomes = trials.flatMap(({ status, arms, noResult }) =>
    status === 'completed' && arms && !noResult ? (arms[arm] ?? []) : [],
  );
  return meanOfKnown(outcomes.map((outcome) => (key === 'checks' ? sharePassed(outcome) : outcome[key])));
}
