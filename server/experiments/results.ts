import type {
  ArmOutcome,
  Check,
  Difference,
  ExperimentResults,
  SessionResult,
  Trial,
} from '../../src/lib/protocol/experiment.js';
import type { ArmName } from '../../src/lib/protocol/run.js';
import { sumReproductions } from '../../src/lib/domain/reproduction.js';
import { caveatsOf, qualified } from './caveats.js';
import { conclude, missingResultsOf, outcomeOf } from './conclusion.js';
import { countNoResults } from './no-result.js';
import { mean, meanInterval, meanPairDistance, passK, scoreInterval, type Interval } from './statistics.js';

type Arms = NonNullable<Trial['arms']>;
type Pair = [control: number, variant: number];

const nonNull = <T>(values: (T | null | undefined)[]) => values.filter((value) => value != null);

const forEachArm = <T>(compute: (arm: ArmName) => T) => ({
  control: compute('control'),
  variant: compute('variant'),
});

/** The share of checks that each arm passed, of those that are known for both. */
export function sharesPassed({ control, variant }: Arms): Pair | null {
  const pairs = control.checks.map(({ passed }, index) => [passed, variant.checks[index]?.passed]);
  const decided = pairs.filter((pair) => nonNull(pair).length === 2);
  const share = (side: number) => mean(decided.map((pair) => Number(pair[side])));
  return decided.length ? [share(0), share(1)] : null;
}

const measure =
  (key: 'cost' | 'tokens' | 'durationMs') =>
  ({ control, variant }: Arms): Pair | null =>
    control[key] === null || variant[key] === null ? null : [control[key], variant[key]];

/** Repeats of a session are not independent, so they are averaged into one value before any interval. */
function pairedDifference(
  sessions: Arms[][],
  pairOf: (arms: Arms) => Pair | null,
  interval: (values: number[]) => Interval,
): Difference | null {
  const pairs = sessions
    .map((runs) => nonNull(runs.map(pairOf)))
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

function noiseOf(sessions: Arms[][]): ExperimentResults['noise'] {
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

export function resultsOf(
  trials: Trial[],
  checks: Check[],
  decidedBy: ExperimentResults['decidedBy'],
): ExperimentResults {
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
    ...qualified(conclude(scores, decidedBy, missingResultsOf(grouped)), trials),
    noResult,
    unchangedSessions,
    reproduction: sumReproductions(nonNull(trials.map(({ reproduction }) => reproduction))),
    decidedBy,
    differences: {
      score: scores.length
        ? { sessions: scores.length, control: null, variant: null, ...scoreInterval(scores) }
        : null,
      checks: pairedDifference(completed, sharesPassed, scoreInterval),
      cost: pairedDifference(completed, measure('cost'), meanInterval),
      tokens: pairedDifference(completed, measure('tokens'), meanInterval),
      durationMs: pairedDifference(completed, measure('durationMs'), meanInterval),
    },
    checks: checks.map((_, index) =>
      forEachArm((arm) => {
        const outcomes = nonNull(completed.flat().map((arms) => arms[arm].checks[index]?.passed));
        return { passed: outcomes.filter(Boolean).length, of: outcomes.length };
      }),
    ),
    passK: forEachArm((arm) =>
      passK(withResult.map((runs) => nonNull(runs.map(({ arms }) => arms?.[arm].passed)))),
    ),
    noise: noiseOf(completed),
    sessions,
    caveats: caveatsOf(trials, noResult, unchangedSessions),
  };
}
