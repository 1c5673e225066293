import type { Actor } from '../../../src/lib/protocol/access.js';
import type { PersonProgress, ReviewTurnout } from '../../../src/lib/protocol/experiment-review.js';
import type { Assignment } from '../../store/experiment-review-store.js';
import { keyOf, type ReviewTurn } from './dealing.js';
import type { RunStanding } from './standings.js';

/** The turns on which the arms differ. An assignment to someone who may no longer vote holds no turn back. */
export function reviewTurns(runs: RunStanding[], assignments: Assignment[], voters: Actor[]): ReviewTurn[] {
  const turns = new Map<string, ReviewTurn>();
  for (const { runId, revealed: closed, turns: votable, ballots } of runs) {
    for (const { turn } of votable.filter(({ differs }) => differs)) {
      turns.set(keyOf({ runId, turn }), { runId, turn, closed, voterIds: new Set(), assigneeIds: new Set() });
    }
    for (const { turn, voter } of ballots) turns.get(keyOf({ runId, turn }))?.voterIds.add(voter.id);
  }
  const mayVote = new Set(voters.map(({ id }) => id));
  for (const { personId, ...ref } of assignments) {
    const turn = turns.get(keyOf(ref));
    if (mayVote.has(personId) || turn?.voterIds.has(personId)) turn?.assigneeIds.add(personId);
  }
  return [...turns.values()];
}

export function turnoutOf(
  runs: RunStanding[],
  turns: ReviewTurn[],
  votesPerTurn: number | null,
): ReviewTurnout {
  const votes = runs.flatMap((run) => run.ballots);
  return {
    count: votes.length,
    voterCount: new Set(votes.map(({ voter }) => voter.id)).size,
    turnCount: turns.length,
    coveredCount: turns.filter(({ voterIds }) => voterIds.size >= (votesPerTurn ?? 1)).length,
  };
}

/** Everyone who has voted or has an assignment, by id. */
export function progressByPerson(
  runs: RunStanding[],
  turns: ReviewTurn[],
  voters: Actor[],
): Record<string, PersonProgress> {
  const votes = runs.flatMap((run) => run.ballots);
  const known = new Map([...votes.map(({ voter }) => voter), ...voters].map((person) => [person.id, person]));
  const people: Record<string, PersonProgress> = {};
  const of = (id: string) =>
    (people[id] ??= { person: known.get(id)!, votes: 0, assigned: 0, assignedDone: 0 });
  for (const { voter } of votes) of(voter.id).votes++;
  for (const { assigneeIds, voterIds } of turns) {
    for (const id of assigneeIds) {
      of(id).assigned++;
      if (voterIds.has(id)) of(id).assignedDone++;
    }
  }
  return people;
}
