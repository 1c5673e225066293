import { isDeepStrictEqual } from 'node:util';
import { allPassed, type Checked } from '../../../src/lib/domain/check-results.js';
import type { Check, CheckOutcome } from '../../../src/lib/protocol/checks.js';
import { MAX_CHECKS } from '../../../src/lib/protocol/experiment-limits.js';
import type { ArmOutcomes, Trial } from '../../../src/lib/protocol/experiment.js';
import { mapArms } from '../../replay/by-arm.js';
import type { ExperimentRecord } from '../../store/experiment-store.js';
import { AppError } from '../../util/errors.js';
import { outcome } from './conversation.js';

const PENDING: CheckOutcome = { passed: null, detail: 'It has not been scored yet.', pending: true };

function mapOutcomes(trial: Trial, change: (outcomes: CheckOutcome[]) => CheckOutcome[]): Trial {
  const apply = <Column extends Checked>(column: Column): Column => {
    const checks = change(column.checks);
    return { ...column, checks, passed: column.passed ? allPassed(checks) : column.passed };
  };
  const { arms, original } = trial;
  return {
    ...trial,
    arms: arms && (mapArms(arms, apply) as ArmOutcomes),
    original: original && apply(original),
  };
}

/** The checks that the experiment does not have yet, so that sending the same ones twice adds them once. */
export function newChecks({ checks, status }: ExperimentRecord, given: Check[]): Check[] {
  if (status === 'running')
    throw new AppError('conflict', 'Wait for this experiment to end, then add the checks.');
  const all = [...checks];
  for (const check of given) if (!all.some((it) => isDeepStrictEqual(it, check))) all.push(check);
  if (all.length > MAX_CHECKS)
    throw new AppError('invalid', `An experiment has at most ${MAX_CHECKS} checks.`);
  return all.slice(checks.length);
}

/** Makes room for `count` more of the experiment's checks in a trial's outcomes, and marks it for scoring. */
export function awaitingChecks(trial: Trial, { checks, decidedBy }: ExperimentRecord, count: number): Trial {
  const room = Array.from({ length: count }, () => PENDING);
  const widened = mapOutcomes(trial, (outcomes) =>
    outcomes.length < checks.length ? outcomes : outcomes.toSpliced(checks.length, 0, ...room),
  );
  if (decidedBy === 'checks') return { ...widened, scoring: true };
  // The judge's scores must not be averaged with those of checks.
  const variants =
    trial.variants && mapArms(trial.variants, (comparison) => ({ ...comparison, score: null }));
  return { ...widened, score: null, variants, scoring: true };
}

/** Ends a trial's wait for added checks. Any that is still pending stays unknown, for this reason. */
export function doneScoring({ scoring, ...trial }: Trial, reason: string): Trial {
  if (!scoring) return trial;
  return mapOutcomes(trial, (outcomes) => outcomes.map((it) => (it.pending ? outcome(null, reason) : it)));
}

/** The reasons for a verdict quote the conversation. */
export const withoutQuotes = (trial: Trial): Trial =>
  mapOutcomes(trial, (outcomes) => outcomes.map((it) => (it.passed === null ? it : { ...it, detail: null })));
