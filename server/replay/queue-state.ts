import type { ArmTurn, Queue, RunStatus } from '../../src/lib/protocol/run.js';
import type { ArmState, QueueState } from '../store/run-store.js';

export const isFinished = (status: ArmTurn['status'] | undefined): boolean =>
  status === 'completed' || status === 'skipped';

export const isStreaming = (arm: ArmState): boolean => arm.turns.at(-1) === 'streaming';

export const hasFailed = (arm: ArmState): boolean =>
  arm.turns.length > 0 && !isStreaming(arm) && !isFinished(arm.turns.at(-1));

/** Only an arm's last turn can be unfinished. */
export const finishedCount = (arm: ArmState): number =>
  isStreaming(arm) || hasFailed(arm) ? arm.turns.length - 1 : arm.turns.length;

const playingArms = ({ arms }: QueueState) => Object.values(arms).filter(({ dropped }) => !dropped);

/** The staged turn is the first one that some arm has not finished. Equals `turnCount` when all are finished. */
export const stagedIndex = (state: QueueState): number =>
  Math.min(state.turnCount, ...playingArms(state).map(finishedCount));

/** The run is going, and the arm has yet to be sent the staged turn. */
export function awaitsStagedTurn(state: QueueState, arm: ArmState): boolean {
  const staged = stagedIndex(state);
  return state.phase === 'started' && staged < state.turnCount && !arm.dropped && arm.turns.length === staged;
}

export const playsAutomatically = (arm: ArmState): boolean => arm.autoRun || arm.turns.length < arm.catchUpTo;

/** Why an arm that would play automatically is waiting for a person, or null if it is not. */
export function holdReason(state: QueueState, arm: ArmState): 'cost_cap' | 'drift' | null {
  if (!awaitsStagedTurn(state, arm) || !playsAutomatically(arm)) return null;
  if (state.overBudget) return 'cost_cap';
  return arm.gate?.turn === arm.turns.length && arm.gate.state === 'held' ? 'drift' : null;
}

export function queueOf(state: QueueState): Queue {
  const staged = stagedIndex(state);
  const progress = staged === state.turnCount ? 'completed' : 'running';
  return {
    currentIndex: staged - 1,
    stagedIndex: staged,
    status: state.phase === 'started' ? progress : 'idle',
  };
}

export function statusOf(state: QueueState): RunStatus {
  if (state.phase === 'pending') return 'pending';
  if (state.phase === 'abandoned') return 'cancelled';
  if (playingArms(state).some(hasFailed)) return 'failed';
  return stagedIndex(state) === state.turnCount ? 'completed' : 'running';
}
