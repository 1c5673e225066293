import type {
  EarlierVotes,
  PairResults,
  RevealedVote,
  Tally,
  TurnVotes,
  VotedAnswers,
  VoteResults,
} from '../../src/lib/protocol/review.js';
import type { Reveal, RoundVote, StoredVote, VoteHistory } from '../store/review-store.js';
import { agreementOf } from './agreement.js';
import type { BallotPaper } from './ballot.js';

function count(votes: RevealedVote[]): Tally {
  const tally = { control: 0, variant: 0, tie: 0 };
  for (const { choice } of votes) tally[choice]++;
  return tally;
}

function tallies(votes: RevealedVote[]): Pick<TurnVotes, 'tally' | 'blind' | 'sighted'> {
  return {
    tally: count(votes),
    blind: count(votes.filter((vote) => vote.blind)),
    sighted: count(votes.filter((vote) => !vote.blind)),
  };
}

function groupBy<Item>(items: Item[], keyOf: (item: Item) => string): Item[][] {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)!.push(item);
  }
  return [...groups.values()];
}

/** A turn that was played several times has a pair of answers for each. */
const byPair = (votes: StoredVote[]) => groupBy(votes, ({ turn, version }) => `${turn}:${version}`);

/** Groups the votes that one person cast together. One rating of a turn's answers is stored as a vote for each variant. */
export const byBallot = (votes: (StoredVote & { round?: number })[]): StoredVote[][] =>
  groupBy(
    votes,
    ({ round, voter, turn, arm, version, ratings }) =>
      `${round}:${voter.id}:${turn}:${ratings ? '' : arm + version}`,
  );

function pairResultsOf(votes: StoredVote[]): PairResults {
  const pairs = byPair(votes);
  return {
    ...tallies(votes),
    turns: pairs.map((cast) => ({
      turn: cast[0]!.turn,
      ...tallies(cast),
      votes: cast.map(({ voter, choice, reason, blind }) => ({ voter, choice, reason, blind })),
    })),
    agreement: agreementOf(pairs.flatMap((cast, pair) => cast.map((vote) => ({ ...vote, turn: pair })))),
  };
}

export function resultsOf(
  votes: StoredVote[],
  reveal: Reveal,
  variants: BallotPaper['variants'],
): VoteResults {
  const on = (arm: StoredVote['arm']) => pairResultsOf(votes.filter((vote) => vote.arm === arm));
  return {
    revealedAt: reveal.at,
    revealedBy: reveal.by,
    ...on('variant'),
    ...(variants && { variants: variants.map((variant) => ({ ...variant, ...on(variant.arm) })) }),
  };
}

/**
 * The revealed votes that today's tally leaves out, newest first. Those whose answers were replaced before their
 * round's reveal are kept apart, so that each round still shows the tally that it was revealed with.
 */
export function earlierResults(
  { round, reveals, votes }: VoteHistory,
  currentVersions: Set<string>,
  answers: Map<string, VotedAnswers>,
  namesVariants: boolean,
): EarlierVotes[] {
  const isReplaced = ({ version }: RoundVote) => !currentVersions.has(version);
  const earlier = votes
    .filter((vote) => vote.round <= reveals.length && (vote.round < round || isReplaced(vote)))
    .sort(
      (a, b) =>
        b.round - a.round || Number(a.superseded) - Number(b.superseded) || a.arm.localeCompare(b.arm),
    );
  return groupBy(earlier, (vote) => `${vote.round}:${vote.superseded}:${vote.arm}`).map((cast) => {
    const { round, arm } = cast[0]!;
    const { at, by } = reveals[round - 1]!;
    const results = { revealedAt: at, revealedBy: by, ...pairResultsOf(cast), ...(namesVariants && { arm }) };
    const turns = byPair(cast).map(([vote], index) => ({
      ...results.turns[index]!,
      answers: answers.get(vote!.version) ?? null,
    }));
    return { ...results, round, replaced: cast.some(isReplaced), turns };
  });
}
