import type { NoResultCause, Trial } from '../../src/lib/protocol/experiment.js';
import { sumMeasures } from '../../src/lib/domain/measures.js';
import { failedToolsOf } from '../../src/lib/domain/tool-failures.js';
import type { ArmName, ArmTurn, RunDetail } from '../../src/lib/protocol/run.js';
import { armEntries } from '../replay/by-arm.js';

/** The arms whose last turn ended without an answer, each with that turn. */
export function unfinishedArms(run: RunDetail): [ArmName, ArmTurn][] {
  return armEntries(run.arms).flatMap(([name, { turns }]): [ArmName, ArmTurn][] => {
    const last = turns.at(-1);
    return last && ['failed', 'interrupted', 'cancelled'].includes(last.status) ? [[name, last]] : [];
  });
}

export const isOwnFailure = ({ status, failureSide }: ArmTurn): boolean =>
  status === 'failed' && failureSide === 'arm';

export const costOf = (turns: ArmTurn[]): number =>
  sumMeasures(turns.map(({ metrics }) => metrics)).estimatedCost ?? 0;

export function trialStatus(run: RunDetail): Trial['status'] {
  const arms = Object.values(run.arms).filter(({ dropped }) => !dropped);
  if (run.status === 'completed' && unfinishedArms(run).length > 0) return 'failed';
  if (run.status === 'completed' || run.status === 'cancelled') return run.status;
  if (arms.some(({ status }) => status === 'waiting')) return 'waiting';
  if (arms.some(({ status }) => status === 'streaming') || run.status === 'pending') return 'running';
  if (run.status === 'failed') {
    // Another arm may be about to take the same turn, and fail on it too.
    if (arms.some(({ autoRun, turns }) => autoRun && turns.length === run.queue.stagedIndex))
      return 'running';
    const endings = unfinishedArms(run).map(([, { status }]) => status);
    if (endings.includes('interrupted')) return 'interrupted';
    return endings.includes('failed') ? 'failed' : 'cancelled';
  }
  return arms.some(({ autoRun, turns }) => !autoRun && turns.length === run.queue.stagedIndex)
    ? 'waiting'
    : 'running';
}

/** Updates a trial from the current state of its run, without scoring it. */
export function syncWithRun(trial: Trial, run: RunDetail): Trial {
  const arms = armEntries(run.arms);
  const resent = arms.some(
    ([name, { turns }]) => run.setups[name]?.stateful && turns.some(({ retries }) => retries),
  );
  const failedTools = failedToolsOf(run);
  // A broken schema is counted on its own.
  const [warning] = arms.flatMap(([, { turns }]) =>
    turns.flatMap((turn) => (turn.brokeSchema ? [] : (turn.warnings ?? []))),
  );
  return {
    ...trial,
    runId: run.id,
    firstUserMessage: run.firstUserMessage.slice(0, 200).toWellFormed(),
    status: trialStatus(run),
    error: arms.flatMap(([name, { error }]) => (error ? [`${name}: ${error}`] : [])).join(' ') || null,
    drifted: run.firstDriftTurn !== null,
    contradicted: arms.some(([, { overrides }]) => overrides.some(({ status }) => status === 'contradicted')),
    resent,
    ...((trial.failedTools || failedTools.length > 0) && { failedTools }),
    ...((trial.warning || warning) && { warning }),
    brokeSchema: arms.flatMap(([name, { turns }]) => (turns.some((turn) => turn.brokeSchema) ? name : [])),
    spent: (trial.spentEarlier ?? 0) + costOf(arms.flatMap(([, { turns }]) => turns)),
  };
}

function hasOneSidedSkip(run: RunDetail): boolean {
  const arms = Object.values(run.arms);
  return arms.some(({ turns }) =>
    turns.some(
      ({ status }, index) =>
        status === 'skipped' && arms.some((it) => it.turns[index]?.status === 'completed'),
    ),
  );
}

/** Why a stopped run cannot be scored, whatever its arms answered. Null if it can be. */
export function whyNoResult(trial: Trial, run: RunDetail): NoResultCause | null {
  // The runner stores that cause before it abandons the run.
  if (run.status === 'cancelled') return trial.noResult === 'run_cost_cap' ? 'run_cost_cap' : 'cancelled';
  if (trial.contradicted) return 'ignored_override';
  if (hasOneSidedSkip(run)) return 'skipped';
  // An outside failure voids the run even if the other arm failed by its own fault, since the stopped arm might have
  // failed too.
  const stopped = unfinishedArms(run).find(([, turn]) => !isOwnFailure(turn))?.[1];
  if (!stopped) return null;
  if (stopped.status === 'interrupted' || stopped.status === 'cancelled') return stopped.status;
  return stopped.failureSide ? 'outage' : 'unknown_failure';
}
