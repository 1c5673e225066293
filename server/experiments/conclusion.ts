import type { ExperimentResults, SessionResult, Trial } from '../../src/lib/protocol/experiment.js';
import { plural } from '../../src/lib/protocol/format.js';
import {
  MOST_SESSIONS_SUGGESTED,
  moreSessionsNeeded,
  NEGLIGIBLE_SCORE,
  ROUNDING,
  mean,
  scoreInterval,
  verdictOf,
} from './statistics.js';

type Conclusion = Pick<
  ExperimentResults,
  'verdict' | 'sentence' | 'moreSessions' | 'wins' | 'ties' | 'losses'
>;

/** An estimate this rough should not look exact. */
const roughly = (amount: number) => (amount > 20 ? Number(amount.toPrecision(amount > 100 ? 2 : 1)) : amount);

function outlook(scores: number[], more: number | null): string {
  if (more === null)
    return `a difference this small would take over ${MOST_SESSIONS_SUGGESTED} sessions to confirm`;
  if (Math.abs(mean(scores)) > ROUNDING)
    return `about ${plural(more, 'more session')} would confirm the trend`;
  const limit = `${NEGLIGIBLE_SCORE * 100} points`;
  return more === 0
    ? `any difference is smaller than ${limit}`
    : `about ${plural(more, 'more session')} could rule out a difference of ${limit}`;
}

export function outcomeOf(score: number | null): SessionResult['outcome'] {
  if (score === null) return null;
  return Math.abs(score) <= ROUNDING ? 'tie' : score > 0 ? 'win' : 'loss';
}

/** One plain sentence from each session's mean score. */
export function conclude(scores: number[], decidedBy: ExperimentResults['decidedBy']): Conclusion {
  const wins = scores.filter((score) => outcomeOf(score) === 'win').length;
  const losses = scores.filter((score) => outcomeOf(score) === 'loss').length;
  const tally = { wins, losses, ties: scores.length - wins - losses };
  if (scores.length === 0) {
    const why =
      decidedBy === 'none'
        ? 'nothing judges these runs, so add a check or set an analysis model'
        : 'no run has been scored';
    return { ...tally, verdict: 'undecided', moreSessions: null, sentence: `Cannot tell yet: ${why}.` };
  }
  const record = `won ${wins}, tied ${tally.ties} and lost ${losses} of ${plural(scores.length, 'session')}`;
  const verdict = verdictOf(scoreInterval(scores));
  if (verdict !== 'undecided') {
    return { ...tally, verdict, moreSessions: null, sentence: `The variant is ${verdict}: it ${record}.` };
  }
  const needed = moreSessionsNeeded(scores);
  const moreSessions = needed && roughly(needed);
  const sentence = `Cannot tell yet: the variant ${record}, and ${outlook(scores, moreSessions)}.`;
  return { ...tally, verdict, moreSessions, sentence };
}

const CAVEATS: [applies: (trial: Trial) => boolean, consequence: string][] = [
  [
    ({ status, score }) => status === 'failed' && score !== null,
    'failed in one arm, which counts as a loss for it',
  ],
  [({ status, score }) => status === 'failed' && score === null, 'failed and could not be scored'],
  [({ status }) => status === 'interrupted', 'stopped with the server and can be retried in the room'],
  [({ status }) => status === 'cancelled', 'never finished, because of a cancellation or the cost cap'],
  [({ status, error }) => status === 'completed' && error !== null, 'could not be judged'],
  [({ contradicted }) => contradicted, 'had an arm that ignored an override, going by its telemetry'],
  [({ drifted }) => drifted, 'drifted: a recorded message no longer fitted what an arm had said'],
  [
    ({ arms }) =>
      Object.values(arms ?? {}).some(({ checks }) => checks.some(({ passed }) => passed === null)),
    'had a check that could not be decided, which was left out',
  ],
];

export function caveatsOf(trials: Trial[]): string[] {
  return CAVEATS.flatMap(([applies, consequence]) => {
    const affected = trials.filter(applies).length;
    return affected ? [`${affected} of ${plural(trials.length, 'run')} ${consequence}.`] : [];
  });
}
