import type {
  EarlierVotes,
  RevealedVote,
  Tally,
  TurnVotes,
  VotedAnswers,
  VoteResults,
} from '../../src/lib/protocol/review.js';
import type { Reveal, RoundVote, StoredVote, VoteHistory } from '../store/review-store.js';
import { agreementOf } from './agreement.js';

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

export function resultsOf(votes: StoredVote[], reveal: Reveal): VoteResults {
  const pairs = byPair(votes);
  return {
    revealedAt: reveal.at,
    revealedBy: reveal.by,
    ...tallies(votes),
    turns: pairs.map((cast) => ({
      turn: cast[0]!.turn,
      ...tallies(cast),
      votes: cast.map(({ voter, choice, reason, blind }) => ({ voter, choice, reason, blind })),
    })),
    agreement: agreementOf(pairs.flatMap((cast, pair) => cast.map((vote) => ({ ...vote, turn: pair })))),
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
): EarlierVotes[] {
  const isReplaced = ({ version }: RoundVote) => !currentVersions.has(version);
  const earlier = votes
    .filter((vote) => vote.round <= reveals.length && (vote.round < round || isReplaced(vote)))
    .sort((a, b) => b.round - a.round || Number(a.superseded) - Number(b.superseded));
  return groupBy(earlier, (vote) => `${vote.round}:${vote.superseded}`).map((cast) => {
    const { round } = cast[0]!;
    const results = resultsOf(cast, reveals[round - 1]!);
    const turns = byPair(cast).map(([vote], index) => ({
      ...results.turns[index]!,
      answers: answers.get(vote!.version) ?? null,
    }));
    return { ...results, round, replaced: cast.some(isReplaced), turns };
  });
}
