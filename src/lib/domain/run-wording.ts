import type { Column } from '../protocol/review.js';
import type { FailureSide, RunDetail } from '../protocol/run.js';
import { variantsIn } from './comparisons.js';
import { plural, turnNumber } from './format.js';
import {
  contrastAt,
  differingTurns,
  firstDrift,
  hasVariant,
  totalsOf,
  variantsDifferingAt,
  type RunTurns,
} from './run-totals.js';

// Text about a run that the pages and the reports share.

export const COLUMN_LABELS: Record<Column, string> = {
  original: 'Original',
  control: 'Control',
  variant: 'Variant',
  variant2: 'Variant 2',
  variant3: 'Variant 3',
  variant4: 'Variant 4',
  variant5: 'Variant 5',
  variant6: 'Variant 6',
  variant7: 'Variant 7',
  variant8: 'Variant 8',
};

export const CONTROL_ALONE =
  'The control plays alone in this run, so there is no second answer to compare or vote on.';

export const FAR_FROM_ORIGINAL =
  'The control is far from the original, so this run may say little about the recorded agent.';

export const FAILURE_SIDES: Record<FailureSide, string> = {
  arm: 'This is the arm’s own failure, and counts against it.',
  outside: 'This is not the arm’s own failure, and does not count against it.',
};

export const BROKE_SCHEMA = 'Breaking its output schema is the arm’s own failure, and counts against it.';

/** Names the arms that must have completed a turn for it to count in the totals. */
export function describeArms(run: Pick<RunDetail, 'arms'>): string {
  const variants = variantsIn(run);
  if (variants.length < 2) return variants.length ? 'both arms' : 'the control';
  return variants.some((arm) => run.arms[arm]!.dropped) ? 'the remaining arms' : 'all arms';
}

function describeDifferences(run: RunTurns, turns: number[]): string {
  const answers = differingTurns(run).length;
  const total = plural(turns.length, 'turn');
  const variants = variantsIn(run).length;
  if (variants > 1) {
    const differing = new Set(turns.flatMap((turn) => variantsDifferingAt(run, turn))).size;
    return differing
      ? `${differing} of ${variants} variants ${differing === 1 ? 'differs' : 'differ'} from the control, in ${answers} of ${total}.`
      : `No variant differs from the control in ${total}.`;
  }
  const tools = turns.filter((turn) => contrastAt(run, turn) === 'tools').length;
  return [
    answers ? `Their answers differ in ${answers} of ${total}` : `Their answers are the same in ${total}`,
    tools ? `, and they called different tools in ${tools}.` : '.',
  ].join('');
}

/** Says in how many turns the arms differed. */
export function describeOutcome(run: RunTurns): string {
  if (!hasVariant(run)) return CONTROL_ALONE;
  const { turns } = totalsOf(run);
  if (turns.length === 0)
    return `No turn was completed by ${variantsIn(run).length > 1 ? describeArms(run) : 'both'}.`;
  const drift = firstDrift(run);
  const dropped = variantsIn(run).filter((arm) => run.arms[arm]!.dropped).length;
  return [
    describeDifferences(run, turns),
    dropped ? ` ${plural(dropped, 'variant')} stopped early.` : '',
    drift === null ? '' : ` The conversation drifted at turn ${turnNumber(run, drift)}.`,
  ].join('');
}
