import type { CheckOfType, CheckOutcome } from '../../../src/lib/protocol/checks.js';
import type { ArmTurn, RunDetail } from '../../../src/lib/protocol/run.js';
import type { Judge } from '../../analysis/judge.js';
import { AppError, messageOf } from '../../util/errors.js';
import { outcome, type Conversation } from './conversation.js';

export function requireJudge(judge: Judge | null): Judge {
  if (!judge) throw new AppError('unavailable', 'No analysis model is set.');
  return judge;
}

/**
 * Has the judge grade `turns`, which are an arm's or the original's. For a check on one turn it also reads the turns
 * before, without which a reply may make no sense.
 */
export async function gradeRubric(
  { rubric, turn }: CheckOfType<'rubric'>,
  scope: Conversation,
  { run, turns }: { run: RunDetail; turns: ArmTurn[] },
  { judge, signal }: { judge: Judge | null; signal: AbortSignal },
): Promise<CheckOutcome> {
  const shown = turn === undefined ? turns : turns.slice(0, scope.turns[0]!.number);
  const asked =
    turn === undefined ? rubric : `${rubric}\n\nJudge only the last turn. Earlier turns are its context.`;
  const alone = { ...run, arms: { control: { ...run.arms.control!, turns: shown } } };
  try {
    const { passed, reason } = await requireJudge(judge).grade(alone, 'control', asked, signal);
    return outcome(passed, reason);
  } catch (error) {
    signal.throwIfAborted();
    return { passed: null, detail: `The judge failed: ${messageOf(error)}`, broke: true };
  }
}
