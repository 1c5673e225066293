import { createHash } from 'node:crypto';
import type { ArmOutcome, CheckOutcome, Trial } from '../../src/lib/protocol/experiment.js';
import { stringifyJson } from '../../src/lib/domain/json.js';
import { sumMeasures } from '../../src/lib/domain/measures.js';

import type { ArmName, RunDetail } from '../../src/lib/protocol/run.js';
import type { Judge } from '../analysis/judge.js';
import { AppError, messageOf } from '../util/errors.js';

import type { ExperimentRecord } from '../store/experiment-store.js';
import { runCheck } from './checks.js';

const turnsOf = (run: RunDetail, arm: ArmName) =>
  run.arms[arm]!.turns.filter(({ status }) => status !== 'skipped');

export function measureArm(run: RunDetail, arm: ArmName): ArmOutcome {
  const turns = turnsOf(run, arm);
  const totals = sumMeasures(turns.map(({ metrics }) => metrics));
  const behaviour = turns.map(({ output, toolCalls }) => [
    output,
    toolCalls.map(({ name, input }) => [name, input]),
  ]);
  return {
    checks: [],
    passed: null,
    // Partial totals are left out, since a lower bound for one arm would look like a saving.
    cost: totals.partial || totals.partialCost ? null : totals.estimatedCost,
    tokens: totals.partial ? null : totals.totalTokens,
    durationMs: totals.durationMs,
    fingerprint: createHash('sha256').update(stringifyJson(behaviour)).digest('hex').slice(0, 16),
  };
}

export interface ScoringContext {
  experiment: ExperimentRecord;
  judge: Judge | null;
  signal: AbortSignal;
}

export function requireJudge(judge: Judge | null): Judge {
  if (!judge) throw new AppError('unavailable', 'No analysis model is set.');
  return judge;
}

/**
 * Returns the earlier rubric grade if the arm's answers are unchanged. A failed grading is repeated only on a retry,
 * which moves the trial out of `completed`.
 */
function earlierGrade(earlier: Trial, arm: ArmName, { fingerprint }: ArmOutcome, index: number) {
  const outcome =
    earlier.arms?.[arm]?.fingerprint === fingerprint ? earlier.arms[arm].checks[index] : undefined;
  return outcome?.passed === null && earlier.status !== 'completed' ? undefined : outcome;
}

export async function checkArm(
  run: RunDetail,
  arm: ArmName,
  earlier: Trial,
  context: ScoringContext,
): Promise<ArmOutcome> {
  const measured = measureArm(run, arm);
  const turns = turnsOf(run, arm);
  const totals = sumMeasures(turns.map(({ metrics }) => metrics));
  const checks: CheckOutcome[] = [];
  for (const [index, check] of context.experiment.checks.entries()) {
    if (check.type !== 'rubric') checks.push(await runCheck(check, turns, totals));
    else
      checks.push(
        earlierGrade(earlier, arm, measured, index) ?? (await grade(run, arm, check.rubric, context)),
      );
  }
  const verdicts = checks.map(({ passed }) => passed);
  const unknown = verdicts.length === 0 || verdicts.includes(null);
  return { ...measured, checks, passed: verdicts.includes(false) ? false : unknown ? null : true };
}

async function grade(
  run: RunDetail,
  arm: ArmName,
  rubric: string,
  { judge, signal }: ScoringContext,
): Promise<CheckOutcome> {
  try {
    const { passed, reason } = await requireJudge(judge).grade(run, arm, rubric, signal);
    return { passed, detail: reason };
  } catch (error) {
    signal.throwIfAborted();
    return { passed: null, detail: `The judge failed: ${messageOf(error)}` };
  }
}
