import type { Experiment, ExperimentSummary, SessionResult } from '$lib/protocol/experiment.js';
import type { BadgeStyle } from '$lib/ui/badges.js';

const VERDICT_BADGES: Record<Experiment['verdict'], BadgeStyle> = {
  better: { label: 'Better', tone: 'success' },
  worse: { label: 'Worse', tone: 'danger' },
  undecided: { label: 'Cannot tell yet', tone: 'neutral' },
};

export const verdictBadge = ({ verdict, withheld }: Pick<Experiment, 'verdict' | 'withheld'>): BadgeStyle =>
  withheld ? { label: 'No conclusion', tone: 'warning' } : VERDICT_BADGES[verdict];

/** What an experiment found, in a few words, however many variants it has. */
export function summaryBadges({
  verdict,
  withheld,
  variants,
}: Pick<ExperimentSummary, 'verdict' | 'withheld' | 'variants'>): BadgeStyle[] {
  if (!variants) return [verdictBadge({ verdict, withheld })];
  if (variants.length === 0) return [{ label: 'Control alone', tone: 'control' }];
  const called = (['better', 'worse'] as const).flatMap((wanted) => {
    const count = variants.filter((variant) => variant.verdict === wanted).length;
    return count ? { ...VERDICT_BADGES[wanted], label: `${count} of ${variants.length} ${wanted}` } : [];
  });
  return called.length
    ? called
    : [verdictBadge({ verdict: 'undecided', withheld: variants.some((it) => it.withheld) })];
}

export const OUTCOME_BADGES: Record<NonNullable<SessionResult['outcome']>, BadgeStyle> = {
  win: { label: 'Win', tone: 'success' },
  tie: { label: 'Tie', tone: 'neutral' },
  loss: { label: 'Loss', tone: 'danger' },
};
