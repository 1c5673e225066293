import type {
  ArmOutcome,
  ArmOutcomes,
  Check,
  ComparisonResults,
  Difference,
  ExperimentResults,
  SessionResult,
  Trial,
} from '../../src/lib/protocol/experiment.js';
import type { VariantName } from '../../src/lib/protocol/arm-names.js';
import type { Config } from '../../src/lib/protocol/config.js';
import type { PairSide } from '../../src/lib/protocol/run.js';
import { givenLabel, variantNamesOf } from '../../src/lib/domain/arms.js';
import { trialFor } from '../../src/lib/domain/comparisons.js';
import { plural } from '../../src/lib/domain/format.js';
import { sumReproductions } from '../../src/lib/domain/reproduction.js';
import { caveatsOf, qualified } from './caveats.js';
import { conclude, missingResultsOf, outcomeOf, subjectOf, type Subject } from './conclusion.js';
import { countNoResults } from './no-result.js';
import { describeControlAlone, describeRanking, rankVariants, standingOf } from './ranking.js';
import { mean, meanInterval, meanPairDistance, passK, scoreInterval, type Interval } from './statistics.js';

type Pair = [control: number, variant: number];

const nonNull = <T>(values: (T | null | undefined)[]) => values.filter((value) => value != null);

const forEachArm = <T>(compute: (arm: PairSide) => T) => ({
  control: compute('control'),
  variant: compute('variant'),
});

/** The share of checks that each arm passed, of those that are known for both. */
export function sharesPassed(arms: ArmOutcomes, arm: VariantName = 'variant'): Pair | null {
  const { control, [arm]: variant } = arms;
  const pairs = control.checks.map(({ passed }, index) => [passed, variant?.checks[index]?.passed]);
  const decided = pairs.filter((pair) => nonNull(pair).length === 2);
  const share = (side: number) => mean(decided.map((pair) => Number(pair[side])));
  return decided.length ? [share(0), share(1)] : null;
}

const measure =
  (key: 'cost' | 'tokens' | 'durationMs') =>
  ({ control, variant }: ArmOutcomes): Pair | null =>
    control[key] === null || variant?.[key] == null ? null : [control[key], variant[key]];

/** Repeats of a session are not independent, so they are averaged into one value before any interval. */
function pairedDifference(
  sessions: ArmOutcomes[][],
  pairOf: (arms: ArmOutcomes) => Pair | null,
  interval: (values: number[]) => Interval,
): Difference | null {
  const pairs = sessions
    .map((runs) => nonNull(runs.map((arms) => pairOf(arms))))
    .filter((runs) => runs.length > 0)
    .map((runs): Pair => [mean(runs.map(([control]) => control)), mean(runs.map(([, variant]) => variant))]);
  if (pairs.length === 0) return null;
  return {
    sessions: pairs.length,
    control: mean(pairs.map(([control]) => control)),
    variant: mean(pairs.map(([, variant]) => variant)),
    ...interval(pairs.map(([control, variant]) => variant - control)),
  };
}

function noiseOf(sessions: ArmOutcomes[][]): ExperimentResults['noise'] {
  const repeats = <Key extends keyof ArmOutcome>(key: Key) =>
    sessions.map((runs) => nonNull(runs.map(({ control }) => control[key])));
  const differ = (a: unknown, b: unknown) => Number(a !== b);
  const apart = (a: number, b: number) => Math.abs(a - b);
  const answersDiffer = meanPairDistance(repeats('fingerprint'), differ);
  if (answersDiffer === null) return null;
  return {
    answersDiffer,
    outcomesDiffer: meanPairDistance(repeats('passed'), differ),
    cost: meanPairDistance(repeats('cost'), apart),
    tokens: meanPairDistance(repeats('tokens'), apart),
    durationMs: meanPairDistance(repeats('durationMs'), apart),
  };
}

function bySession(trials: Trial[]): ExperimentResults['sessions'] {
  const positions = new Map<string, number[]>();
  trials.forEach(({ sessionId }, index) =>
    positions.set(sessionId, [...(positions.get(sessionId) ?? []), index]),
  );
  const sessions = [...positions].map(([sessionId, indexes]) => {
    const scores = nonNull(indexes.map((index) => trials[index]!.score));
    const score = scores.length ? mean(scores) : null;
    return { sessionId, score, outcome: outcomeOf(score), trials: indexes };
  });
  // Sessions with no score sort right after the regressions, so that they are noticed. Unplayed sessions come last.
  const rank = ({ score, trials: [first] }: SessionResult) =>
    score ?? (trials[first!]!.unchanged ? Number.MAX_VALUE : -Number.MIN_VALUE);
  return sessions.sort((a, b) => rank(a) - rank(b));
}

/** `trials` have the control and at most one variant. */
function compare(
  trials: Trial[],
  checks: Check[],
  decidedBy: ExperimentResults['decidedBy'],
  subject: Subject,
): ComparisonResults {
  const ofScores = (values: number[]) => scoreInterval(values, subject.variants);
  const ofMeans = (values: number[]) => meanInterval(values, subject.variants);
  const sessions = bySession(trials);
  const scores = nonNull(sessions.map(({ score }) => score));
  const grouped = sessions.map((session) => session.trials.map((index) => trials[index]!));
  const withResult = grouped.map((runs) => runs.filter(({ noResult }) => !noResult));
  // An unfinished run costs less and takes less time, so only completed runs are measured.
  const completed = withResult.map((runs) =>
    nonNull(runs.map(({ status, arms }) => (status === 'completed' ? arms : null))),
  );
  const noResult = countNoResults(trials);
  const unchangedSessions = grouped.filter((runs) => runs.some(({ unchanged }) => unchanged)).length;
  return {
    ...qualified(conclude(scores, decidedBy, missingResultsOf(grouped), subject), trials),
    noResult,
    unchangedSessions,
    reproduction: sumReproductions(nonNull(trials.map(({ reproduction }) => reproduction))),
    decidedBy,
    differences: {
      score: scores.length
        ? { sessions: scores.length, control: null, variant: null, ...ofScores(scores) }
        : null,
      checks: pairedDifference(completed, sharesPassed, ofScores),
      cost: pairedDifference(completed, measure('cost'), ofMeans),
      tokens: pairedDifference(completed, measure('tokens'), ofMeans),
      durationMs: pairedDifference(completed, measure('durationMs'), ofMeans),
    },
    checks: checks.map((_, index) =>
      forEachArm((arm) => {
        const outcomes = nonNull(completed.flat().map((arms) => arms[arm]?.checks[index]?.passed));
        return { passed: outcomes.filter(Boolean).length, of: outcomes.length };
      }),
    ),
    passK: forEachArm((arm) =>
      passK(withResult.map((runs) => nonNull(runs.map(({ arms }) => arms?.[arm]?.passed)))),
    ),
    noise: noiseOf(completed),
    sessions,
    caveats: caveatsOf(trials, noResult, unchangedSessions),
  };
}

function sameAsControlCaveat(trials: Trial[], arm: VariantName): string[] {
  const same = trials.filter(({ variants }) => variants?.[arm]?.sameAsControl);
  const sessions = new Set(same.map(({ sessionId }) => sessionId)).size;
  return sessions
    ? [`None of its changes applies in ${plural(sessions, 'session')}, so any difference there is chance.`]
    : [];
}

export function resultsOf(
  trials: Trial[],
  checks: Check[],
  decidedBy: ExperimentResults['decidedBy'],
  config: Pick<Config, 'variants'> = {},
): ExperimentResults {
  const names = variantNamesOf(config);
  const several = names.length > 1;
  const control = standingOf(trials, 'control');
  const compared = names.map((arm) => {
    const own = several ? trials.map((trial) => trialFor(trial, arm)) : trials;
    const comparison = compare(own, checks, decidedBy, subjectOf(config, arm));
    comparison.caveats.push(...sameAsControlCaveat(trials, arm));
    const { verdict, sentence, withheld, wins, ties, losses } = comparison;
    return {
      arm,
      label: givenLabel(config, arm),
      verdict,
      sentence,
      withheld,
      wins,
      ties,
      losses,
      ...standingOf(trials, arm),
      comparison,
    };
  });

  if (!compared[0]) {
    const alone = compare(trials, checks, decidedBy, subjectOf(config, 'variant'));
    const { sentence } = qualified({ sentence: describeControlAlone(control, alone.noResult) }, trials);
    const failsOf = (session: SessionResult) =>
      session.trials.filter((index) => trials[index]!.arms?.control.passed === false).length;
    alone.sessions.sort((a, b) => failsOf(b) - failsOf(a));
    return { ...alone, sentence, headline: sentence, moreSessions: null, control, variants: [] };
  }
  const { comparison: first, ...only } = compared[0];
  if (!several) return { ...first, headline: first.sentence, control, variants: [only] };
  const variants = rankVariants(compared);
  const { sentence: headline } = qualified({ sentence: describeRanking(variants, control) }, trials);
  return { ...first, noResult: countNoResults(trials), headline, control, variants };
}
