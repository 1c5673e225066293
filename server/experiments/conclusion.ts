import { armPhrase, variantNamesOf } from '../../src/lib/domain/arms.js';
import type { VariantName } from '../../src/lib/protocol/arm-names.js';
import type { Config } from '../../src/lib/protocol/config.js';
import type { ExperimentResults, SessionResult, Trial } from '../../src/lib/protocol/experiment.js';
import { capitalize, formatCount, plural } from '../../src/lib/domain/format.js';
import {
  MAX_SESSIONS_SUGGESTED,
  moreSessionsNeeded,
  NEGLIGIBLE_SCORE,
  EPSILON,
  mean,
  scoreInterval,
  verdictOf,
} from './statistics.js';

type Conclusion = Pick<
  ExperimentResults,
  'verdict' | 'sentence' | 'withheld' | 'moreSessions' | 'wins' | 'ties' | 'losses'
>;

// Results may not be missing at random: outages hit long runs more often, and long runs fail more checks. Ignoring
// those runs could make identical arms differ, so a verdict must hold whatever they would have scored.

/** If more than this share of runs has no result, the rest no longer represent the chosen sessions. */
const MAX_MISSING_SHARE = 0.2;

/** The runs with no result that could bias the conclusion. */
export interface MissingResults {
  runs: number;
  of: number;
  /** Each session's mean score if the control had won all those runs (`lowest`), or the variant had (`highest`). */
  lowest: number[];
  highest: number[];
}

const NONE_MISSING: MissingResults = { runs: 0, of: 0, lowest: [], highest: [] };

/** The total cost cap skips runs by their place in the queue, not by their outcome, so those cause no bias. */
const countsTowardConclusion = ({ unchanged, noResult }: Trial) =>
  !unchanged && noResult !== 'total_cost_cap';

/** `sessions` holds each session's repeats. */
export function missingResultsOf(sessions: Trial[][]): MissingResults {
  const counted = sessions.map((runs) => runs.filter(countsTowardConclusion));
  const meansWith = (assumed: number) =>
    counted
      .map((runs) => runs.flatMap(({ noResult, score }) => (noResult ? assumed : (score ?? []))))
      .filter((scores) => scores.length > 0)
      .map(mean);
  const all = counted.flat();
  return {
    runs: all.filter(({ noResult }) => noResult).length,
    of: all.length,
    lowest: meansWith(-1),
    highest: meansWith(1),
  };
}

const hasTooManyMissing = ({ runs, of }: MissingResults): boolean =>
  runs > 0 && runs / of > MAX_MISSING_SHARE;

const couldOverturn = (
  { runs, lowest, highest }: MissingResults,
  verdict: 'better' | 'worse',
  variants: number,
): boolean =>
  runs > 0 && verdictOf(scoreInterval(verdict === 'better' ? lowest : highest, variants)) !== verdict;

/** Rounds a rough estimate, so that it does not look exact. */
const roughly = (amount: number) => (amount > 20 ? Number(amount.toPrecision(amount > 100 ? 2 : 1)) : amount);

function describeSessionsNeeded(scores: number[], more: number | null): string {
  if (more === null)
    return `a difference this small would take over ${MAX_SESSIONS_SUGGESTED} sessions to confirm`;
  if (Math.abs(mean(scores)) > EPSILON)
    return `about ${plural(more, 'more session')} would confirm the trend`;
  const limit = `${NEGLIGIBLE_SCORE * 100} points`;
  return more === 0
    ? `any difference is smaller than ${limit}`
    : `about ${plural(more, 'more session')} could rule out a difference of ${limit}`;
}

export function outcomeOf(score: number | null): SessionResult['outcome'] {
  if (score === null) return null;
  return Math.abs(score) <= EPSILON ? 'tie' : score > 0 ? 'win' : 'loss';
}

/** The variant that a conclusion is about: what sentences call it, and how many variants share its control. */
export interface Subject {
  phrase: string;
  variants: number;
}

export const subjectOf = (config: Pick<Config, 'variants'>, arm: VariantName): Subject => ({
  phrase: armPhrase(config, arm),
  variants: Math.max(1, variantNamesOf(config).length),
});

/** Derives the verdict and its one-sentence summary from each session's mean score. */
export function conclude(
  scores: number[],
  decidedBy: ExperimentResults['decidedBy'],
  missing: MissingResults = NONE_MISSING,
  { phrase, variants }: Subject = subjectOf({}, 'variant'),
): Conclusion {
  const wins = scores.filter((score) => outcomeOf(score) === 'win').length;
  const losses = scores.filter((score) => outcomeOf(score) === 'loss').length;
  const tally = { wins, losses, ties: scores.length - wins - losses, withheld: false };
  const withhold = (why: string): Conclusion => {
    return {
      ...tally,
      withheld: true,
      verdict: 'undecided',
      moreSessions: null,
      sentence: `No conclusion: ${why}.`,
    };
  };
  if (hasTooManyMissing(missing)) {
    return withhold(`${formatCount(missing.runs)} of ${plural(missing.of, 'run')} gave no result`);
  }
  if (scores.length === 0) {
    const why =
      decidedBy === 'none'
        ? 'nothing judges these runs, so add a check or set an analysis model'
        : 'no run has been scored';
    return { ...tally, verdict: 'undecided', moreSessions: null, sentence: `Cannot tell yet: ${why}.` };
  }
  const record = `won ${wins}, tied ${tally.ties} and lost ${losses} of ${plural(scores.length, 'session')}`;
  const verdict = verdictOf(scoreInterval(scores, variants));
  if (verdict !== 'undecided') {
    if (couldOverturn(missing, verdict, variants)) {
      return withhold(
        `${phrase} ${record}, but the ${plural(missing.runs, 'run')} with no result could overturn that`,
      );
    }
    return {
      ...tally,
      verdict,
      moreSessions: null,
      sentence: `${capitalize(phrase)} is ${verdict}: it ${record}.`,
    };
  }
  const needed = moreSessionsNeeded(scores, variants);
  const moreSessions = needed && roughly(needed);
  const scope = moreSessions === 0 && missing.runs > 0 ? ' in the runs with a result' : '';
  const sentence = `Cannot tell yet: ${phrase} ${record}, and ${describeSessionsNeeded(scores, moreSessions)}${scope}.`;
  return { ...tally, verdict, moreSessions, sentence };
}
