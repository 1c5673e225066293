import type { Session } from '../../../src/lib/protocol/conversation.js';
import type { Fragment } from '../fragment.js';
import type { Pricer } from '../prices.js';
import { draftTurns } from './draft-turns.js';
import type { TurnDraft } from './draft.js';
import { finishTurn } from './finish-turn.js';
import { stepsOf } from './steps.js';
import { byStart, summarizeTraces } from './trace-summary.js';
import { TurnSummary, type SessionListing } from './turn-summary.js';

export const inOrder = (fragments: Fragment[]): Fragment[] => fragments.toSorted(byStart);

export const hasSeveralAgents = (drafts: TurnDraft[]): boolean =>
  new Set(drafts.flatMap(({ calls }) => calls.flatMap((call) => call.agent ?? []))).size > 1;

/**
 * Builds a whole session and its listing from its fragments, in any order. The store does the same a few turns at a
 * time, and a property test holds it to this.
 */
export function assemble(
  sessionId: string,
  fragments: Fragment[],
  pricer: Pricer,
): { session: Session; listing: SessionListing } {
  const drafts = draftTurns(stepsOf(inOrder(fragments)));
  const withSpeakers = hasSeveralAgents(drafts);
  const byTrace = new Map(fragments.map((fragment) => [fragment.traceId, fragment]));
  const summary = new TurnSummary();
  const turns = drafts.map((draft, index) => {
    const turn = finishTurn(draft, drafts[index + 1], pricer, withSpeakers);
    summary.add(turn, draft, (traceId) => byTrace.get(traceId)!);
    return turn;
  });
  const head = summary.head(sessionId, summarizeTraces(fragments));
  return { session: { ...head, turns }, listing: summary.listing(head) };
}

export const assembleSession = (sessionId: string, fragments: Fragment[], pricer: Pricer): Session =>
  assemble(sessionId, fragments, pricer).session;
