import { variantNamesOf } from '../../../src/lib/domain/arms.js';
import { checkedIn, checksOf, findingsOf, type CheckFinding } from '../../../src/lib/domain/check-results.js';
import type { Experiment, Trial } from '../../../src/lib/protocol/experiment.js';
import type { ArmName } from '../../../src/lib/protocol/run.js';
import { groupBy } from '../../util/group-by.js';

/** How one arm did on one case, over its repeats. */
export interface ArmOnCase {
  arm: ArmName;
  passed: number;
  failed: number;
  /** Runs that neither passed nor failed. */
  undecided: number;
  findings: CheckFinding[];
  /** Why runs were undecided, where no finding says it. */
  problems: string[];
}

/** A dataset's case, or a session. `skipped`: no variant changes anything in it, so it was not played. */
export interface GateCase {
  id: string;
  firstUserMessage: string | null;
  required: boolean;
  status: 'passed' | 'failed' | 'no_result' | 'skipped';
  arms: ArmOnCase[];
}

/** The arms that a gate judges: every variant, or the control if it plays alone. */
export function gatedArms({ config }: Pick<Experiment, 'config'>): ArmName[] {
  const variants = variantNamesOf(config);
  return variants.length > 0 ? variants : ['control'];
}

export const caseIdOf = (trial: { sessionId: string; case?: { id: string } }): string =>
  trial.case?.id ?? trial.sessionId;

function whyUndecided(experiment: Experiment, trial: Trial, arm: ArmName): string[] {
  if (checksOf(experiment, trial).length === 0) return ['It has no check, so it cannot pass.'];
  if (checkedIn(trial, arm)?.checks.some(({ passed }) => passed === null)) return [];
  return [`No result: ${trial.error ?? (trial.noResult ?? trial.status).replaceAll('_', ' ')}`];
}

function armOnCase(experiment: Experiment, trials: Trial[], arm: ArmName): ArmOnCase {
  const having = (verdict: boolean | null) =>
    trials.filter((it) => (checkedIn(it, arm)?.passed ?? null) === verdict);
  const undecided = having(null);
  return {
    arm,
    passed: having(true).length,
    failed: having(false).length,
    undecided: undecided.length,
    findings: findingsOf(experiment, trials, arm),
    problems: [...new Set(undecided.flatMap((trial) => whyUndecided(experiment, trial, arm)))],
  };
}

function statusOf(arms: ArmOnCase[]): GateCase['status'] {
  if (arms.some(({ failed }) => failed > 0)) return 'failed';
  if (arms.some(({ undecided }) => undecided > 0)) return 'no_result';
  return arms.some(({ passed }) => passed > 0) ? 'passed' : 'skipped';
}

/** A case passes only if every run of it does. */
export function casesOf(experiment: Experiment): GateCase[] {
  return [...groupBy(experiment.trials, caseIdOf)].map(([id, trials]) => {
    const played = trials.filter(({ unchanged }) => !unchanged);
    const arms = gatedArms(experiment).map((arm) => armOnCase(experiment, played, arm));
    return {
      id,
      firstUserMessage: trials.find(({ firstUserMessage }) => firstUserMessage)?.firstUserMessage ?? null,
      required: trials[0]!.case?.required ?? false,
      status: statusOf(arms),
      arms,
    };
  });
}
