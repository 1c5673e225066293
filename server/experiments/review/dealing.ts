import { createHash } from 'node:crypto';
import type { QueueItem, TurnRef } from '../../../src/lib/protocol/experiment-review.js';
import type { Assignment } from '../../store/experiment-review-store.js';
import { AppError } from '../../util/errors.js';

// Decides who is asked to vote on what. Nothing here reads an answer or a choice, so nothing can give an arm away.

/** A turn on which the arms differ. */
export interface ReviewTurn extends TurnRef {
  /** Its run's votes are revealed, so it takes no more. */
  closed: boolean;
  voterIds: Set<string>;
  /** Only those who may still vote, or who have voted. */
  assigneeIds: Set<string>;
}

export const keyOf = ({ runId, turn }: TurnRef): string => `${runId}/${turn}`;

/** The votes that a turn has, or has been promised by an assignment. */
const spokenFor = ({ voterIds, assigneeIds }: ReviewTurn) => new Set([...voterIds, ...assigneeIds]).size;

export const votesLacking = (turn: ReviewTurn, votesPerTurn: number | null): number =>
  turn.closed ? 0 : Math.max(0, (votesPerTurn ?? 1) - spokenFor(turn));

function isOfferedTo(personId: string, turn: ReviewTurn, votesPerTurn: number | null): boolean {
  if (turn.voterIds.has(personId)) return true;
  if (turn.closed) return false;
  if (turn.assigneeIds.has(personId)) return true;
  return votesPerTurn === null ? turn.assigneeIds.size === 0 : votesLacking(turn, votesPerTurn) > 0;
}

/**
 * One person's turns, with their assignments first. The runs come in a fixed order of that person's own, so that
 * people who start together do not all vote on the same turns. Within a run, the turns are in order.
 */
export function queueFor(personId: string, turns: ReviewTurn[], votesPerTurn: number | null): QueueItem[] {
  const offered = turns.filter((turn) => isOfferedTo(personId, turn, votesPerTurn));
  const ranks = new Map(
    [...new Set(offered.map(({ runId }) => runId))].map((runId) => [
      runId,
      createHash('sha256').update(`${personId}/${runId}`).digest().readUIntBE(0, 6),
    ]),
  );
  return offered
    .map(({ runId, turn, voterIds, assigneeIds }): QueueItem => ({
      runId,
      turn,
      done: voterIds.has(personId),
      ...(assigneeIds.has(personId) && { assigned: true }),
    }))
    .sort(
      (a, b) =>
        Number(b.assigned ?? false) - Number(a.assigned ?? false) ||
        ranks.get(a.runId)! - ranks.get(b.runId)! ||
        a.turn - b.turn,
    );
}

/** Gives each chosen turn to each person who does not have it yet. */
export function assignChosen(personIds: string[], chosen: TurnRef[], turns: ReviewTurn[]): Assignment[] {
  const open = new Map(turns.filter(({ closed }) => !closed).map((turn) => [keyOf(turn), turn]));
  return [...new Map(chosen.map((ref) => [keyOf(ref), ref]))].flatMap(([key, { runId, turn }]) => {
    const known = open.get(key);
    if (!known) {
      const why =
        'the arms do not differ there, its votes are revealed, or the run is not in this experiment';
      throw new AppError('invalid', `turns: Turn ${turn} of run ${runId} cannot be assigned: ${why}.`);
    }
    return personIds
      .filter((id) => !known.assigneeIds.has(id))
      .map((personId) => ({ runId, turn, personId }));
  });
}

/** Gives each vote that is still lacking to whoever has the fewest turns left to do, and has no part in that turn yet. */
export function spreadEvenly(
  personIds: string[],
  turns: ReviewTurn[],
  votesPerTurn: number | null,
): Assignment[] {
  const loads = new Map(personIds.map((personId) => [personId, 0]));
  const addLoad = (personId: string) => loads.has(personId) && loads.set(personId, loads.get(personId)! + 1);
  for (const { assigneeIds, voterIds, closed } of turns) {
    for (const personId of assigneeIds) if (!closed && !voterIds.has(personId)) addLoad(personId);
  }
  const choices = turns.map((turn) => ({
    turn,
    candidates: personIds.filter((id) => !turn.voterIds.has(id) && !turn.assigneeIds.has(id)),
  }));
  // The turns that fewest people can take go first, so that the others can even out the loads.
  return choices
    .sort((a, b) => a.candidates.length - b.candidates.length)
    .flatMap(({ turn, candidates }) =>
      candidates
        .sort((a, b) => loads.get(a)! - loads.get(b)!)
        .slice(0, votesLacking(turn, votesPerTurn))
        .map((personId) => {
          addLoad(personId);
          return { runId: turn.runId, turn: turn.turn, personId };
        }),
    );
}
