import { variantsIn } from '../../src/lib/domain/comparisons.js';
import type { Trial } from '../../src/lib/protocol/experiment.js';
import type { ArmName, ArmTurn, RunDetail } from '../../src/lib/protocol/run.js';
import { hasLostSession } from '../agents/failures.js';
import { armEntries } from '../replay/by-arm.js';
import type { PlainCommand } from '../replay/run-controls.js';
import { unfinishedArms, costOf, isOwnFailure } from './trial-state.js';

/** The name under which an experiment's commands are recorded. */
export const ACTOR = 'the experiment';

/** The commands that recover a failed run, and the cost in dollars of the turns that they replace. */
export interface RecoveryPlan {
  commands: PlainCommand[];
  replacedCost: number;
}

/** Whether a retry needs a new run, because the old one is gone or resuming it would not help. */
export const needsNewRun = ({ noResult }: Trial, run: RunDetail | null): boolean =>
  !run || run.status === 'cancelled' || noResult === 'ignored_override' || noResult === 'skipped';

/** Plans to resend the chosen unfinished turns and to put every arm back on auto-run. */
function planResend(run: RunDetail, chosen: (turn: ArmTurn, arm: ArmName) => boolean): RecoveryPlan | null {
  // An arm that failed by its own fault is not retried, since the other arm's turns get no second try either.
  const broken = unfinishedArms(run).filter(([arm, turn]) => !isOwnFailure(turn) && chosen(turn, arm));
  if (broken.length === 0) return null;
  const plan: RecoveryPlan = { commands: [], replacedCost: 0 };
  for (const [arm, turn] of broken) {
    const { turns } = run.arms[arm]!;
    // A stateful agent may still have the failed prompt in its history. On the first turn, a new session removes it at
    // no cost.
    const needsRestart =
      run.setups[arm]?.stateful && (turns.length === 1 || hasLostSession(turn.error ?? ''));
    plan.commands.push(
      needsRestart ? { type: 'restart', arm } : { type: 'retry', arm, turn: turns.length - 1 },
    );
    plan.replacedCost += costOf(needsRestart ? turns : [turn]);
  }
  for (const [arm] of armEntries(run.arms)) plan.commands.push({ type: 'auto', arm, enabled: true });
  return plan;
}

/** Plans a retry. It skips turns that began after `askedAt`, since this same retry sent them before a crash. */
export const planRetry = (run: RunDetail, askedAt: string): RecoveryPlan | null =>
  planResend(run, ({ startedAt }) => startedAt < askedAt);

/** If a retried turn finds that the agent has lost its session, this plans one restart of that arm. */
export const planRestart = (run: RunDetail): RecoveryPlan | null =>
  planResend(
    run,
    ({ sentBy, error }, arm) => run.setups[arm]!.stateful && sentBy === ACTOR && hasLostSession(error ?? ''),
  );

/** Plans to go on without the variants that failed, so that their failure costs the other variants nothing. */
export function planDrop(run: RunDetail): RecoveryPlan | null {
  const stopped = unfinishedArms(run).filter(([arm]) => !run.arms[arm]!.dropped);
  const playing = variantsIn(run).filter((arm) => !run.arms[arm]!.dropped);
  const onlyVariantsFailed = stopped.every(([arm, { status }]) => arm !== 'control' && status === 'failed');
  if (stopped.length === 0 || !onlyVariantsFailed || stopped.length === playing.length) return null;
  return { commands: stopped.map(([arm]) => ({ type: 'drop', arm })), replacedCost: 0 };
}
