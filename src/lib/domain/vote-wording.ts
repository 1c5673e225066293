import { VARIANT_NAMES } from '../protocol/arm-names.js';
import type { EarlierVotes, Preference, Tally, VoteTurnout } from '../protocol/review.js';
import { plural } from './format.js';

export const PREFERENCES: Preference[] = ['control', 'tie', 'variant'];

export const PREFERENCE_LABELS: Record<Preference, string> = {
  control: 'Control',
  variant: 'Variant',
  tie: 'Tie',
};

export const totalOf = ({ control, variant, tie }: Tally): number => control + variant + tie;

/** States the vote count. It makes no claim that the difference is statistically significant. */
export function describeTally(tally: Tally, title = 'Variant'): string {
  const { control, variant } = tally;
  if (totalOf(tally) === 0) return 'Nobody voted';
  if (control === variant) return control === 0 ? 'Every vote is a tie' : `Level, ${control} to ${variant}`;
  return variant > control
    ? `${title} preferred, ${variant} to ${control}`
    : `Control preferred, ${control} to ${variant}`;
}

type Earlier = Pick<EarlierVotes, 'round' | 'replaced' | 'tally' | 'arm'>;

export const describeEarlier = ({ round, replaced, arm }: Earlier): string =>
  [`Round ${round}`, arm && `variant ${VARIANT_NAMES.indexOf(arm) + 1}`, replaced && 'on earlier answers']
    .filter(Boolean)
    .join(', ');

export const describeEarlierTally = ({ tally, round, replaced }: Earlier): string =>
  `${describeTally(tally)}, ${replaced ? 'on earlier answers' : `in round ${round}`}`;

/** Like `describeTally`, but gives the latest earlier result if nobody has voted since. */
export const describeVotes = (tally: Tally, [latest]: Earlier[] = []): string =>
  totalOf(tally) === 0 && latest ? describeEarlierTally(latest) : describeTally(tally);

/** Counts the variants that more votes put above the control than below it, and the reverse. */
export function describeTallies(tallies: Tally[]): string {
  const voted = tallies.filter((tally) => totalOf(tally) > 0);
  if (voted.length === 0) return 'Nobody voted';
  const above = voted.filter(({ control, variant }) => variant > control).length;
  const below = voted.filter(({ control, variant }) => variant < control).length;
  return `${above} of ${plural(voted.length, 'variant')} rated above the control, ${below} below`;
}

export function describeTurnout({ count, voterCount, round, replacedCount }: VoteTurnout): string {
  const parts = [
    (count > 0 || !replacedCount) &&
      `${plural(count, 'vote')} from ${plural(voterCount, 'person', 'people')}`,
    replacedCount && `${plural(replacedCount, 'vote')} on earlier answers`,
  ];
  const cast = parts.filter(Boolean).join(', and ');
  return round ? `Round ${round}: ${cast}` : cast;
}

export const formatKappa = (kappa: number | null): string => kappa?.toFixed(2) ?? 'undefined';

export const KAPPA_EXPLAINED =
  'Cohen’s κ is 1 for full agreement and 0 for no more than chance. Over a few turns it is rough, and it is undefined when both voters always chose the same one thing.';
