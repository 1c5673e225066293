import type { RevealedVote, Tally, TurnVotes, VoteResults } from '../../src/lib/protocol/review.js';
import type { Reveal, StoredVote } from '../store/review-store.js';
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

export function resultsOf(votes: StoredVote[], reveal: Reveal): VoteResults {
  const byTurn = new Map<number, RevealedVote[]>();
  for (const { turn, version, ...vote } of votes) {
    if (!byTurn.has(turn)) byTurn.set(turn, []);
    byTurn.get(turn)!.push(vote);
  }
  return {
    revealedAt: reveal.at,
    revealedBy: reveal.by,
    ...tallies(votes),
    turns: [...byTurn].map(([turn, cast]) => ({ turn, ...tallies(cast), votes: cast })),
    agreement: agreementOf(votes),
  };
}
