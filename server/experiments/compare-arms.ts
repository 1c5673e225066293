import { checksOf } from '../../src/lib/domain/check-results.js';
import { hasFinished, runFor, variantsIn } from '../../src/lib/domain/comparisons.js';
import { reproductionOf } from '../../src/lib/domain/reproduction.js';
import type { VariantName } from '../../src/lib/protocol/arm-names.js';
import type {
  ArmOutcomes,
  NoResultCause,
  Trial,
  TrialComparison,
} from '../../src/lib/protocol/experiment.js';
import type { Preference } from '../../src/lib/protocol/review.js';
import type { ArmName, PairSide, RunDetail } from '../../src/lib/protocol/run.js';
import { armEntries, mapArms } from '../replay/by-arm.js';
import { messageOf } from '../util/errors.js';
import { requireJudge } from './checks/graders.js';
import { isInProgress, withoutResult } from './no-result.js';
import { sharesPassed } from './results.js';
import { checkArm, measureArm, type ScoringContext } from './score-trial.js';
import { isOwnFailure, syncWithRun, unfinishedArms, whyNoResult } from './trial-state.js';

/** The score of a comparison that this side won. The control is the baseline. */
export const winFor = (side: Preference): number => (side === 'tie' ? 0 : side === 'control' ? -1 : 1);

/** A run that has stopped, with each arm's outcome. `earlier` is its trial as it was last stored. */
interface Scoring extends ScoringContext {
  run: RunDetail;
  arms: ArmOutcomes;
  earlier: Trial;
}

type Decision = Pick<TrialComparison, 'score'> & Partial<TrialComparison>;

const undecided = (noResult: NoResultCause, error?: string | null): Decision => ({
  score: null,
  noResult,
  ...(error && { error }),
});

/** How far the control and one variant got, before either is scored. */
function observe(run: RunDetail, arm: VariantName, earlier: Trial): TrialComparison {
  const pair = runFor(run, arm);
  const trial = syncWithRun(earlier, pair);
  const { error, drifted, contradicted } = trial;
  const isCutShort = pair.status === 'failed' && unfinishedArms(pair).length === 0;
  const changes = pair.setups.variant?.changes ?? [];
  return {
    // Neither stopped by itself if another variant was cancelled or interrupted, and the run with it.
    status: isCutShort ? 'interrupted' : trial.status,
    noResult: whyNoResult(trial, pair) ?? (isCutShort ? (whyNoResult(trial, run) ?? 'interrupted') : null),
    score: null,
    error,
    drifted,
    contradicted,
    brokeSchema: trial.brokeSchema as PairSide[],
    ...(changes.length > 0 && !changes.some(({ applies }) => applies) && { sameAsControl: true }),
  };
}

/** Each arm is checked once, so every variant is compared with the same outcome of the control. */
async function outcomesOf(
  run: RunDetail,
  scored: ArmName[],
  earlier: Trial,
  context: ScoringContext,
): Promise<ArmOutcomes> {
  const arms = mapArms(run.arms, (_, arm) => measureArm(run, arm));
  for (const [name, arm] of armEntries(run.arms).filter(([name]) => scored.includes(name))) {
    if (hasFinished(arm, run)) arms[name] = await checkArm(run, name, earlier, context);
    const broke = arm.turns.some((turn) => turn.brokeSchema || isOwnFailure(turn));
    if (broke && context.experiment.decidedBy === 'checks') arms[name]!.passed = false;
  }
  return arms as ArmOutcomes;
}

/** No result if the judge or a scorer broke on a check of one of these arms. */
function ungraded(names: ArmName[], { arms, experiment, earlier }: Scoring): Decision | null {
  for (const { checks } of names.map((name) => arms[name]!)) {
    const index = checks.findIndex(({ broke }) => broke);
    if (index === -1) continue;
    const isScorer = checksOf(experiment, earlier)[index]!.type === 'scorer';
    return undecided(isScorer ? 'scorer_failed' : 'judge_failed', checks[index]!.detail);
  }
  return null;
}

function decideByChecks(arm: VariantName, scoring: Scoring): Decision {
  const shares = sharesPassed(scoring.arms, arm);
  return (
    ungraded(['control', arm], scoring) ??
    (shares ? { score: shares[1] - shares[0] } : undecided('undecidable'))
  );
}

async function decideByJudge(
  arm: VariantName,
  { run, arms, earlier, judge, signal }: Scoring,
): Promise<Decision> {
  if (arms.control.fingerprint === arms[arm]!.fingerprint) return { score: 0 };
  const seen = (['control', arm] as const).every(
    (it) => earlier.arms?.[it]?.fingerprint === arms[it]!.fingerprint,
  );
  const before = earlier.variants?.[arm] ?? earlier;
  if (seen && before.status === 'completed') {
    if (before.score !== null) return { score: before.score };
    // A failed judging is repeated only on a retry.
    if (before.noResult === 'judge_failed' && !isInProgress(earlier))
      return undecided('judge_failed', before.error);
  }
  try {
    return { score: winFor(await requireJudge(judge).prefer(run, signal, arm)) };
  } catch (error) {
    signal.throwIfAborted();
    return undecided('judge_failed', `The judge failed: ${messageOf(error)}`);
  }
}

async function decide(
  arm: VariantName,
  { status, brokeSchema }: TrialComparison,
  scoring: Scoring,
): Promise<Decision> {
  // An arm that fails by its own fault loses, unless the other did too. Leaving such runs out would favour it.
  if (status !== 'completed') {
    const stopped = unfinishedArms(runFor(scoring.run, arm)).map(([side]) => side as PairSide);
    return { score: [...new Set([...stopped, ...brokeSchema])].reduce((sum, side) => sum - winFor(side), 0) };
  }
  // So does an arm that alone broke its output schema. If both did, their answers are compared as usual.
  if (brokeSchema.length === 1) return { score: -winFor(brokeSchema[0]!) };
  const { decidedBy } = scoring.experiment;
  if (decidedBy === 'none') return { score: null };
  return decidedBy === 'checks' ? decideByChecks(arm, scoring) : decideByJudge(arm, scoring);
}

async function scoreControlAlone(
  trial: Trial,
  run: RunDetail,
  earlier: Trial,
  context: ScoringContext,
): Promise<Trial> {
  const cause = whyNoResult(trial, run);
  const arms = await outcomesOf(run, cause ? [] : ['control'], earlier, context);
  const scored = { ...trial, arms, score: null, noResult: null };
  if (cause) return withoutResult(scored, cause);
  const failed = ungraded(['control'], { ...context, run, arms, earlier });
  if (failed) return withoutResult({ ...scored, ...failed }, failed.noResult!);
  // A check that is not known to pass must not let a gate open.
  return arms.control.passed === null && arms.control.checks.length > 0
    ? withoutResult(scored, 'undecidable')
    : scored;
}

/** Scores a run that has stopped. The judge is called only if the answers differ from those scored in `earlier`. */
export async function scoreTrial(earlier: Trial, run: RunDetail, context: ScoringContext): Promise<Trial> {
  const trial = { ...syncWithRun(earlier, run), reproduction: reproductionOf(run) };
  const names = variantsIn(run);
  if (names.length === 0) return scoreControlAlone(trial, run, earlier, context);

  const comparisons = new Map(names.map((arm) => [arm, observe(run, arm, earlier)]));
  const withResult = () => names.filter((arm) => !comparisons.get(arm)!.noResult);
  const scored = withResult();
  const arms = await outcomesOf(run, scored.length > 0 ? ['control', ...scored] : [], earlier, context);
  for (const arm of scored) {
    const comparison = comparisons.get(arm)!;
    Object.assign(comparison, await decide(arm, comparison, { ...context, run, arms, earlier }));
  }

  for (const arm of names) if (!withResult().includes(arm)) arms[arm]!.passed = null;
  if (withResult().length === 0) arms.control.passed = null;
  const missing = [...comparisons.values()].find(({ noResult }) => noResult);
  return {
    ...trial,
    arms,
    score: comparisons.get('variant')!.score,
    noResult: missing?.noResult ?? null,
    error: trial.error ?? missing?.error ?? null,
    ...(names.length > 1 && { variants: Object.fromEntries(comparisons) }),
  };
}
