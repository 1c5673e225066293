import { turnNumber } from '$lib/domain/format.js';
import type { Member, Typing } from '$lib/protocol/presence.js';

export const WRITING: Record<Typing['kind'], string> = {
  comment: 'writing a comment',
  note: 'writing a note',
  decision: 'writing the decision',
};

/** Describes where someone is and what they are doing, such as "Turn 3 · following". `firstTurn` is null in an experiment's room. */
export function describeActivity(member: Member, isPresenter: boolean, firstTurn: number | null): string {
  const place =
    firstTurn === null
      ? 'Here'
      : member.inTrace
        ? 'In a session or trace'
        : member.turn === null
          ? 'Arriving'
          : `Turn ${turnNumber({ firstTurn }, member.turn)}`;
  const part = isPresenter ? 'presenting' : member.following && 'following';
  return [place, part, member.typing && WRITING[member.typing.kind]].filter(Boolean).join(' · ');
}
