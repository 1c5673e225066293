import type { ExperimentResults, NoResultCause, Trial } from '../../src/lib/protocol/experiment.js';
import { formatCount, plural } from '../../src/lib/domain/format.js';
import { mapArms } from '../replay/by-arm.js';
import type { StoredExperiment } from '../store/experiment-store.js';

/**
 * `phrase` completes a sentence that starts "3 of 8 runs". A cause is `retryable` if a retry could change the result.
 */
const CAUSES: Record<NoResultCause, { phrase: string; retryable: boolean }> = {
  outage: {
    phrase: 'failed outside the arms: at a provider, on the network or in Lockstep',
    retryable: true,
  },
  unknown_failure: {
    phrase: 'failed in an earlier release, which did not note whose failure it was',
    retryable: true,
  },
  interrupted: { phrase: 'stopped with the server', retryable: true },
  cancelled: { phrase: 'never finished, because of a cancellation', retryable: true },
  skipped: { phrase: 'had a turn that was skipped in only one arm', retryable: true },
  reopened: { phrase: 'went on in the room, and did not reach an end', retryable: false },
  not_started: { phrase: 'could not be started', retryable: true },
  run_cost_cap: { phrase: 'stopped at the cost cap for each run, which the config sets', retryable: false },
  total_cost_cap: {
    phrase: 'never started, because the experiment reached its total cost cap',
    retryable: false,
  },
  ignored_override: { phrase: 'had an arm that ignored an override', retryable: true },
  judge_failed: { phrase: 'could not be judged', retryable: true },
  scorer_failed: { phrase: 'could not be scored, because a scorer program broke', retryable: true },
  undecidable: { phrase: 'had no check that could be decided', retryable: false },
};

export const isInProgress = ({ status }: Pick<Trial, 'status'>): boolean =>
  status === 'running' || status === 'waiting';

export const isRetryable = ({ status, noResult }: Trial): boolean =>
  noResult != null && CAUSES[noResult].retryable && status !== 'queued' && !isInProgress({ status });

/**
 * Marks a trial as having no result, and clears its score and `passed` flags. Check outcomes stay, since some were
 * paid for.
 */
export function withoutResult(trial: Trial, cause: NoResultCause): Trial {
  const arms = trial.arms && mapArms(trial.arms, (outcome) => ({ ...outcome, passed: null }));
  const { variants, ...rest } = trial;
  return { ...rest, noResult: cause, score: null, arms: arms as Trial['arms'] };
}

export function countNoResults(trials: Trial[]): ExperimentResults['noResult'] {
  const of = trials.filter(({ unchanged }) => !unchanged).length;
  const missing = trials.filter(({ noResult }) => noResult);
  const causes = (Object.keys(CAUSES) as NoResultCause[]).flatMap((cause) => {
    const affected = missing.filter(({ noResult }) => noResult === cause);
    if (affected.length === 0) return [];
    const sentence = `${formatCount(affected.length)} of ${plural(of, 'run')} ${CAUSES[cause].phrase}.`;
    return [
      { cause, runs: affected.length, sentence, example: affected.find(({ error }) => error)?.error ?? null },
    ];
  });
  return { runs: missing.length, of, retryable: missing.filter(isRetryable).length, causes };
}

function inferCause(trial: Trial, { experiment }: StoredExperiment): NoResultCause | null {
  const { status, runId, error, score, arms, contradicted } = trial;
  if (status === 'interrupted') return status;
  if (status === 'failed') return arms ? 'unknown_failure' : 'not_started';
  if (status === 'cancelled')
    return !runId && !error && experiment.status === 'capped' ? 'total_cost_cap' : status;
  if (status !== 'completed') return null;
  if (contradicted) return 'ignored_override';
  const ungraded = Object.values(arms ?? {}).some(({ checks }) =>
    checks.some(({ passed }, index) => passed === null && experiment.checks[index]?.type === 'rubric'),
  );
  if (error || ungraded) return 'judge_failed';
  return score === null && experiment.decidedBy === 'checks' ? 'undecidable' : null;
}

/**
 * Infers the causes for trials from release 0.1, which stored none and scored every failure as a loss. Those scores
 * are cleared.
 */
export function withInferredCauses(stored: StoredExperiment): StoredExperiment {
  const trials = stored.trials.map((trial) => {
    if (trial.noResult !== undefined) return trial;
    const cause = inferCause(trial, stored);
    return cause ? withoutResult(trial, cause) : { ...trial, noResult: null };
  });
  return { ...stored, trials };
}
