import { givenLabel, variantNamesOf } from '../../../src/lib/domain/arms.js';
import { experimentFor } from '../../../src/lib/domain/comparisons.js';
import type { VariantName } from '../../../src/lib/protocol/arm-names.js';
import { formatCount, plural } from '../../../src/lib/domain/format.js';
import type {
  Disagreement,
  ReviewResults,
  SourceAgreement,
  SourceVerdict,
  VariantVerdicts,
  VerdictSource,
} from '../../../src/lib/protocol/experiment-review.js';
import type { Experiment, Trial } from '../../../src/lib/protocol/experiment.js';
import type { Preference, Tally } from '../../../src/lib/protocol/review.js';
import { agreementOf, cohenKappa } from '../../review/agreement.js';
import type { StoredVote } from '../../store/review-store.js';
import { groupBy } from '../../util/group-by.js';
import {
  conclude,
  missingResultsOf,
  outcomeOf,
  subjectOf,
  type MissingResults,
  type Subject,
} from '../conclusion.js';
import { winFor } from '../compare-arms.js';
import { mean, scoreInterval } from '../statistics.js';
import type { RunStanding } from './standings.js';
import type { JudgedTrials } from './second-opinion.js';

/** Each session's score from one source, from -1 to 1 in the variant's favour. */
type Scores = Map<string, number>;

const PAIRS: [VerdictSource, VerdictSource][] = [
  ['people', 'checks'],
  ['people', 'judge'],
  ['checks', 'judge'],
];

const bySession = <Item extends { sessionId: string }>(items: Item[]) => groupBy(items, (it) => it.sessionId);

function tallyOf(votes: { choice: Preference }[]): Tally {
  const tally = { control: 0, variant: 0, tie: 0 };
  for (const { choice } of votes) tally[choice]++;
  return tally;
}

const turnScores = (votes: StoredVote[]) =>
  [...groupBy(votes, ({ turn }) => turn)].map(([turn, cast]) => ({
    turn,
    score: mean(cast.map(({ choice }) => winFor(choice))),
  }));

/** Repeats are averaged, since they are not independent. A session with no scored run gets no score. */
function sessionScores(runs: { sessionId: string; score: number | null }[]): Scores {
  const scored = bySession(runs.filter(({ score }) => score !== null));
  return new Map([...scored].map(([id, repeats]) => [id, mean(repeats.map(({ score }) => score!))]));
}

/** Votes are averaged within a turn and turns within a run, so that neither a long session nor a busy turn counts for more. */
const peoplesScores = (runs: RunStanding[]): Scores =>
  sessionScores(
    runs.map(({ sessionId, votes }) => ({
      sessionId,
      score: votes.length ? mean(turnScores(votes).map(({ score }) => score)) : null,
    })),
  );

function verdictFrom(scores: Scores, subject: Subject, missing?: MissingResults): SourceVerdict {
  const values = [...scores.values()];
  const { moreSessions, ...conclusion } = conclude(values, 'judge', missing, subject);
  return { ...conclusion, score: values.length ? scoreInterval(values, subject.variants) : null };
}

const verdictOfTrials = (trials: Trial[], subject: Subject) =>
  verdictFrom(sessionScores(trials), subject, missingResultsOf([...bySession(trials).values()]));

function agreementBetween(scores: Record<VerdictSource, Scores>): SourceAgreement[] {
  return PAIRS.flatMap(([one, other]) => {
    const outcomes = [...scores[one]]
      .filter(([sessionId]) => scores[other].has(sessionId))
      .map(([id, score]): [unknown, unknown] => [outcomeOf(score), outcomeOf(scores[other].get(id)!)]);
    if (outcomes.length === 0) return [];
    const agreed = outcomes.filter(([a, b]) => a === b).length;
    return { between: [one, other], sessions: outcomes.length, agreed, kappa: cohenKappa(outcomes) };
  });
}

function disagreementsOf(runs: RunStanding[], scores: Record<VerdictSource, Scores>): Disagreement[] {
  const cases = [...bySession(runs)].flatMap(([sessionId, repeats]) => {
    const outcome = (source: VerdictSource) => outcomeOf(scores[source].get(sessionId) ?? null);
    const outcomes = { people: outcome('people'), checks: outcome('checks'), judge: outcome('judge') };
    const distinct = new Set(Object.values(outcomes).filter(Boolean));
    if (distinct.size < 2) return [];
    const { runId, votes, firstUserMessage } = repeats.toSorted(
      (a, b) => b.votes.length - a.votes.length,
    )[0]!;
    const [clearest] = turnScores(votes).sort((a, b) => Math.abs(b.score) - Math.abs(a.score));
    const tally = tallyOf(repeats.flatMap((run) => run.votes));
    const found = { sessionId, firstUserMessage, ...outcomes, tally, runId, turn: clearest?.turn ?? null };
    return { found, opposite: distinct.has('win') && distinct.has('loss') };
  });
  return cases.sort((a, b) => Number(b.opposite) - Number(a.opposite)).map(({ found }) => found);
}

function caveatsOf(
  experiment: Experiment,
  runs: RunStanding[],
  people: Scores,
  hiddenCount: number,
): string[] {
  const sessions = [...bySession(runs)];
  const unvoted = sessions.filter(([sessionId]) => !people.has(sessionId));
  const skipped = unvoted.filter(([, repeats]) =>
    repeats.some(({ turns }) => turns.some((it) => it.differs)),
  );
  const alike =
    unvoted.filter(([, repeats]) => repeats.some(({ turns }) => turns.length > 0)).length - skipped.length;
  const votes = runs.flatMap((run) => run.votes);
  const sighted = votes.filter(({ blind }) => !blind).length;
  const replaced = runs.reduce((sum, run) => sum + run.earlierCount, 0);
  const unfinished = experiment.trials.filter(
    ({ status, unchanged }) => status !== 'completed' && !unchanged,
  );
  return [
    skipped.length > 0 &&
      `Nobody voted in ${plural(skipped.length, 'session')} in which the arms differ. People's verdict covers the other ${formatCount(people.size)}.`,
    alike > 0 && `In ${plural(alike, 'session')} the arms said and did the same, so people were not asked.`,
    sighted > 0 &&
      `${formatCount(sighted)} of ${plural(votes.length, 'vote')} came from people who could have looked up which arm is which.`,
    unfinished.length > 0 &&
      `${plural(unfinished.length, 'run')} did not complete. People saw only the turns that both arms answered, so an arm's failure does not count against it here.`,
    replaced > 0 &&
      `Left out: ${plural(replaced, 'vote')} from an earlier round or on answers that were since replaced. Each run's page has them.`,
    hiddenCount > 0 &&
      `Still hidden: ${plural(hiddenCount, 'vote')} cast after the reveal. Reveal again to count them.`,
  ].filter((caveat) => caveat !== false);
}

/** The turns and revealed votes of one variant against the control. */
function standingFor(run: RunStanding, arm: VariantName): RunStanding {
  const differs = new Map(
    run.pairs.filter((pair) => pair.arm === arm).map((pair) => [pair.turn, pair.differs]),
  );
  return {
    ...run,
    turns: run.turns
      .filter(({ turn }) => differs.has(turn))
      .map((it) => ({ ...it, differs: differs.get(it.turn)! })),
    votes: run.revealed ? run.votes.filter((vote) => vote.arm === arm) : [],
  };
}

const countHidden = (standings: RunStanding[]) =>
  standings.reduce((sum, run) => sum + (run.revealed ? 0 : run.ballots.length), 0);

function verdictsOn(
  arm: VariantName,
  whole: Experiment,
  standings: RunStanding[],
  judged: Trial[] | null,
): VariantVerdicts {
  const experiment = experimentFor(whole, arm);
  const subject = subjectOf(whole.config, arm);
  const runs = standings.map((run) => standingFor(run, arm));
  const checked = experiment.results.decidedBy === 'checks' ? experiment.trials : null;
  const scores = {
    people: peoplesScores(runs),
    checks: sessionScores(checked ?? []),
    judge: sessionScores(judged ?? []),
  };
  const people = verdictFrom(scores.people, subject);
  if (scores.people.size === 0) people.sentence = 'Nobody voted.';

  const votes = runs.flatMap((run) => run.votes);
  const turns = runs.flatMap((run) => [...groupBy(run.votes, ({ turn }) => turn).values()]);

  return {
    tally: tallyOf(votes),
    blind: tallyOf(votes.filter(({ blind }) => blind)),
    sighted: tallyOf(votes.filter(({ blind }) => !blind)),
    ...people,
    agreement: agreementOf(turns.flatMap((cast, turn) => cast.map((vote) => ({ ...vote, turn })))),
    verdicts: {
      people,
      checks: checked && verdictOfTrials(checked, subject),
      judge: judged && verdictOfTrials(judged, subject),
    },
    sourceAgreement: agreementBetween(scores),
    disagreements: disagreementsOf(runs, scores),
    caveats: caveatsOf(experiment, runs, scores.people, countHidden(standings)),
  };
}

/** Sets people's verdict on each variant beside those of the checks and the judge. */
export function verdictsOf(
  experiment: Experiment,
  standings: RunStanding[],
  judged: JudgedTrials,
): Omit<ReviewResults, 'revealedAt' | 'revealedBy' | 'judging'> {
  const { config } = experiment;
  const on = (arm: VariantName) => verdictsOn(arm, experiment, standings, judged[arm] ?? null);
  const names = variantNamesOf(config);
  return {
    ...on('variant'),
    hiddenCount: countHidden(standings),
    ...(names.length > 1 && {
      variants: names.map((arm) => ({ arm, label: givenLabel(config, arm), ...on(arm) })),
    }),
  };
}
