import type { ReviewTurnout, SourceAgreement, VerdictSource } from '../protocol/experiment-review.js';
import { formatCount, formatShare, plural } from './format.js';
import { formatKappa } from './vote-wording.js';

// Text about an experiment's review that the pages and the reports share.

export const VERDICT_SOURCES: VerdictSource[] = ['people', 'checks', 'judge'];

export const SOURCE_LABELS: Record<VerdictSource, string> = {
  people: 'People',
  checks: 'Checks',
  judge: 'Judge',
};

const SOURCE_NAMES: Record<VerdictSource, string> = {
  people: 'people',
  checks: 'the checks',
  judge: 'the judge',
};

/** The arm that an outcome for the variant favours. */
export const FAVOURED = { win: 'variant', tie: 'tie', loss: 'control' } as const;

export const describeVoteCount = ({ count, voterCount }: ReviewTurnout): string =>
  `${plural(count, 'vote')} from ${plural(voterCount, 'person', 'people')}`;

export function describeCoverage(
  { turnCount, coveredCount }: ReviewTurnout,
  votesPerTurn: number | null,
): string {
  const votes = (votesPerTurn ?? 1) === 1 ? 'a vote' : `${votesPerTurn} votes`;
  return `${formatCount(coveredCount)} of ${plural(turnCount, 'differing turn')} with ${votes}`;
}

export function describeSourceAgreement({ between, sessions, agreed, kappa }: SourceAgreement): string {
  const names = between.map((source) => SOURCE_NAMES[source]).join(' and ');
  const subject = names[0]!.toUpperCase() + names.slice(1);
  const share = formatShare(agreed / sessions);
  return `${subject} agree on ${formatCount(agreed)} of ${plural(sessions, 'session')} (${share}, κ ${formatKappa(kappa)}).`;
}
