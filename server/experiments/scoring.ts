import { createHash } from 'node:crypto';
import type { ArmOutcome, CheckOutcome, Trial } from '../../src/lib/protocol/experiment.js';
import { stringifyJson } from '../../src/lib/protocol/json.js';
import { sumMeasures } from '../../src/lib/protocol/measures.js';
import { armName, type ArmName, type RunDetail } from '../../src/lib/protocol/run.js';
import type { Judge } from '../analysis/judging.js';
import { Fault, messageOf } from '../common/errors.js';
import type { ExperimentRecord } from '../store/experiment-store.js';
import { runCheck } from './checks.js';
import { sharesPassed } from './results.js';

const PREFERENCE_SCORES = { control: -1, tie: 0, variant: 1 };

const turnsOf = (run: RunDetail, arm: ArmName) =>
  run.arms[arm]!.turns.filter(({ status }) => status !== 'skipped');

const endedAs = (run: RunDetail, status: string) =>
  armName.options.filter((arm) => run.arms[arm]!.turns.at(-1)?.status === status);

export function trialStatus(run: RunDetail): Trial['status'] {
  const arms = Object.values(run.arms);
  if (run.status === 'completed' || run.status === 'cancelled') return run.status;
  if (arms.some(({ status }) => status === 'waiting')) return 'waiting';
  if (arms.some(({ status }) => status === 'streaming') || run.status === 'pending') return 'running';
  if (run.status === 'failed') {
    // The other arm may be about to take the same turn, and fail on it too.
    if (arms.some(({ autoRun, turns }) => autoRun && turns.length === run.queue.stagedIndex))
      return 'running';
    if (endedAs(run, 'interrupted').length > 0) return 'interrupted';
    return endedAs(run, 'failed').length > 0 ? 'failed' : 'cancelled';
  }
  return arms.some(({ autoRun, turns }) => !autoRun && turns.length === run.queue.stagedIndex)
    ? 'waiting'
    : 'running';
}

/** What is known of a run at any moment, without scoring it. */
export function observe(trial: Trial, run: RunDetail): Trial {
  const arms = Object.entries(run.arms);
  const turns = arms.flatMap(([, arm]) => arm.turns);
  return {
    ...trial,
    runId: run.id,
    firstUserMessage: run.firstUserMessage.slice(0, 200).toWellFormed(),
    status: trialStatus(run),
    error: arms.flatMap(([name, { error }]) => (error ? [`${name}: ${error}`] : [])).join(' ') || null,
    drifted: run.firstDriftTurn !== null,
    contradicted: arms.some(([, { overrides }]) => overrides.some(({ status }) => status === 'contradicted')),
    spent: sumMeasures(turns.map(({ metrics }) => metrics)).estimatedCost ?? 0,
  };
}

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
    // A lower bound on one side would pass for a saving.
    cost: totals.partial || totals.partialCost ? null : totals.estimatedCost,
    tokens: totals.partial ? null : totals.totalTokens,
    durationMs: totals.durationMs,
    fingerprint: createHash('sha256').update(stringifyJson(behaviour)).digest('hex').slice(0, 16),
  };
}

export interface Scoring {
  experiment: ExperimentRecord;
  judge: Judge | null;
  signal: AbortSignal;
}

function requireJudge(judge: Judge | null): Judge {
  if (!judge) throw new Fault('unavailable', 'No analysis model is set.');
  return judge;
}

async function checkArm(run: RunDetail, arm: ArmName, earlier: Trial, scoring: Scoring): Promise<ArmOutcome> {
  const measured = measureArm(run, arm);
  const paidFor = earlier.arms?.[arm].fingerprint === measured.fingerprint ? earlier.arms[arm].checks : [];
  const turns = turnsOf(run, arm);
  const totals = sumMeasures(turns.map(({ metrics }) => metrics));
  const checks: CheckOutcome[] = [];
  for (const [index, check] of scoring.experiment.checks.entries()) {
    if (check.type !== 'rubric') checks.push(await runCheck(check, turns, totals));
    else checks.push(paidFor[index] ?? (await grade(run, arm, check.rubric, scoring)));
  }
  const verdicts = checks.map(({ passed }) => passed);
  const unknown = verdicts.length === 0 || verdicts.includes(null);
  return { ...measured, checks, passed: verdicts.includes(false) ? false : unknown ? null : true };
}

async function grade(
  run: RunDetail,
  arm: ArmName,
  rubric: string,
  { judge, signal }: Scoring,
): Promise<CheckOutcome> {
  try {
    const { passed, reason } = await requireJudge(judge).grade(run, arm, rubric, signal);
    return { passed, detail: reason };
  } catch (error) {
    signal.throwIfAborted();
    return { passed: null, detail: `The judge failed: ${messageOf(error)}` };
  }
}

/** An arm that breaks while the other works has lost; leaving such runs out would flatter it. */
function scoreUnfinished(trial: Trial, run: RunDetail, { experiment }: Scoring): Trial {
  const broken = trial.status === 'failed' ? endedAs(run, 'failed') : [];
  const outcomeOf = (arm: ArmName) => ({
    ...measureArm(run, arm),
    passed: experiment.checks.length > 0 && broken.includes(arm) ? false : null,
  });
  const score = broken.length === 1 ? -PREFERENCE_SCORES[broken[0]!] : null;
  return { ...trial, score, arms: { control: outcomeOf('control'), variant: outcomeOf('variant') } };
}

/** Scores a run that has come to rest. The judge is paid only for answers that `earlier` has not seen. */
export async function score(earlier: Trial, run: RunDetail, scoring: Scoring): Promise<Trial> {
  const trial = observe(earlier, run);
  if (trial.status !== 'completed') return scoreUnfinished(trial, run, scoring);
  const control = await checkArm(run, 'control', earlier, scoring);
  const variant = await checkArm(run, 'variant', earlier, scoring);
  const scored = { ...trial, arms: { control, variant }, score: null };

  if (scoring.experiment.decidedBy !== 'judge') {
    const shares = sharesPassed(scored.arms);
    return { ...scored, score: shares && shares[1] - shares[0] };
  }
  if (control.fingerprint === variant.fingerprint) return { ...scored, score: 0 };
  const judged = armName.options.every(
    (arm) => earlier.arms?.[arm].fingerprint === scored.arms[arm].fingerprint,
  );
  if (judged && earlier.status === 'completed')
    return { ...scored, score: earlier.score, error: earlier.error };
  try {
    return {
      ...scored,
      score: PREFERENCE_SCORES[await requireJudge(scoring.judge).prefer(run, scoring.signal)],
    };
  } catch (error) {
    scoring.signal.throwIfAborted();
    return { ...scored, error: `The judge failed: ${messageOf(error)}` };
  }
}
