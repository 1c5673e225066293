import { createHash } from 'node:crypto';
import type { ArmOutcome, CheckOutcome, Trial } from '../../src/lib/protocol/experiment.js';
import { stringifyJson } from '../../src/lib/domain/json.js';
import { sumMeasures } from '../../src/lib/domain/measures.js';
import { reproductionOf } from '../../src/lib/domain/reproduction.js';
import type { ArmName, RunDetail } from '../../src/lib/protocol/run.js';
import type { Judge } from '../analysis/judge.js';
import { AppError, messageOf } from '../util/errors.js';
import { armEntries, mapArms } from '../replay/by-arm.js';
import type { ExperimentRecord } from '../store/experiment-store.js';
import { runCheck } from './checks.js';
import { withoutResult } from './no-result.js';
import { unfinishedArms, syncWithRun, whyNoResult } from './trial-state.js';
import { sharesPassed } from './results.js';

type Arms = NonNullable<Trial['arms']>;

/** The score of a run that this arm won. The control is the baseline. */
export const winFor = (arm: ArmName | 'tie'): number => (arm === 'tie' ? 0 : arm === 'control' ? -1 : 1);

const turnsOf = (run: RunDetail, arm: ArmName) =>
  run.arms[arm]!.turns.filter(({ status }) => status !== 'skipped');

function measureArm(run: RunDetail, arm: ArmName): ArmOutcome {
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

function requireJudge(judge: Judge | null): Judge {
  if (!judge) throw new AppError('unavailable', 'No analysis model is set.');
  return judge;
}

/**
 * Returns the earlier rubric grade if the arm's answers are unchanged. A failed grading is repeated only on a retry,
 * which moves the trial out of `completed`.
 */
function earlierGrade(earlier: Trial, arm: ArmName, { fingerprint }: ArmOutcome, index: number) {
  const outcome =
    earlier.arms?.[arm].fingerprint === fingerprint ? earlier.arms[arm].checks[index] : undefined;
  return outcome?.passed === null && earlier.status !== 'completed' ? undefined : outcome;
}

async function checkArm(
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

/**
 * An arm that fails by its own fault loses, unless the other did too. Leaving such runs out would favour the failing
 * arm.
 */
function scoreArmFailure(trial: Trial, run: RunDetail, { experiment }: ScoringContext): Trial {
  const broken = [...new Set([...unfinishedArms(run).map(([arm]) => arm), ...(trial.brokeSchema ?? [])])];
  const arms = mapArms(run.arms, (_, arm) => ({
    ...measureArm(run, arm),
    passed: experiment.checks.length > 0 && broken.includes(arm) ? false : null,
  }));
  return { ...trial, score: broken.reduce((sum, arm) => sum - winFor(arm), 0), arms: arms as Arms };
}

function scoreByChecks(trial: Trial, arms: Arms, { experiment }: ScoringContext): Trial {
  const ungraded = Object.values(arms)
    .flatMap(({ checks }) => checks.filter((_, index) => experiment.checks[index]!.type === 'rubric'))
    .find(({ passed }) => passed === null);
  if (ungraded) return withoutResult({ ...trial, error: ungraded.detail }, 'judge_failed');
  const shares = sharesPassed(arms);
  return shares ? { ...trial, score: shares[1] - shares[0] } : withoutResult(trial, 'undecidable');
}

async function scoreByJudge(
  trial: Trial,
  arms: Arms,
  earlier: Trial,
  run: RunDetail,
  context: ScoringContext,
) {
  if (new Set(Object.values(arms).map(({ fingerprint }) => fingerprint)).size === 1)
    return { ...trial, score: 0 };
  const seen = armEntries(arms).every(
    ([arm, { fingerprint }]) => earlier.arms?.[arm].fingerprint === fingerprint,
  );
  if (seen && earlier.status === 'completed') {
    if (earlier.score !== null) return { ...trial, score: earlier.score };
    if (earlier.noResult === 'judge_failed')
      return withoutResult({ ...trial, error: earlier.error }, 'judge_failed');
  }
  try {
    return { ...trial, score: winFor(await requireJudge(context.judge).prefer(run, context.signal)) };
  } catch (error) {
    context.signal.throwIfAborted();
    return withoutResult({ ...trial, error: `The judge failed: ${messageOf(error)}` }, 'judge_failed');
  }
}

/** Scores a run that has stopped. The judge is called only if the answers differ from those scored in `earlier`. */
export async function scoreTrial(earlier: Trial, run: RunDetail, context: ScoringContext): Promise<Trial> {
  const observed = { ...syncWithRun(earlier, run), reproduction: reproductionOf(run) };
  const cause = whyNoResult(observed, run);
  if (cause) {
    const arms = mapArms(run.arms, (_, arm) => measureArm(run, arm)) as Arms;
    return withoutResult({ ...observed, arms }, cause);
  }
  const unscored = { ...observed, noResult: null, score: null };
  if (unscored.status !== 'completed') return scoreArmFailure(unscored, run, context);

  const arms = {} as Arms;
  for (const [arm] of armEntries(run.arms)) arms[arm] = await checkArm(run, arm, earlier, context);
  const offSchema = unscored.brokeSchema ?? [];
  if (context.experiment.checks.length > 0) for (const arm of offSchema) arms[arm].passed = false;
  const trial = { ...unscored, arms };
  // An arm that alone broke its output schema loses. If both did, their answers are compared as usual.
  if (offSchema.length === 1) return { ...trial, score: -winFor(offSchema[0]!) };
  const { decidedBy } = context.experiment;
  if (decidedBy === 'none') return trial;
  return decidedBy === 'checks'
    ? scoreByChecks(trial, arms, context)
    : scoreByJudge(trial, arms, earlier, run, context);
}
