import type { ComparisonAnalysis } from '../../../src/lib/protocol/analysis.js';
import { formatDelta, formatShare, plural } from '../../../src/lib/domain/format.js';
import {
  differenceOf as measuredDifference,
  formatMeasure,
  MEASURE_KINDS,
  type MeasureKind,
} from '../../../src/lib/domain/measure-kinds.js';
import type { PairSide } from '../../../src/lib/protocol/run.js';
import { differenceOf, type PairedTurns, type TurnPair } from './paired-turns.js';

const MAX_TOOLS_NAMED = 5;

function describeMeasure(
  { totals: { control, variant } }: PairedTurns,
  key: MeasureKind['key'],
): string | null {
  const kind = MEASURE_KINDS.find((each) => each.key === key)!;
  if (!control || !variant || (control[key] === null && variant[key] === null)) return null;
  const share = measuredDifference(kind, control, variant)?.share;
  const change = share != null && Math.abs(share) >= 0.005 ? ` (${formatDelta(share, formatShare)})` : '';
  return `${formatMeasure(kind, variant)} against ${formatMeasure(kind, control)}${change}`;
}

function describeAnswers(pairs: TurnPair[]): string {
  const differing = pairs.filter(
    ({ control, variant }) =>
      control.output.trim() !== variant.output.trim() || control.error !== variant.error,
  ).length;
  const turns = plural(pairs.length, 'turn');
  return differing > 0
    ? `The answers differ in ${differing} of ${turns}.`
    : `The answers are the same in ${turns}.`;
}

function describeTools(pairs: TurnPair[]): string {
  const namesIn = (arm: PairSide) => pairs.flatMap((pair) => pair[arm].toolCalls.map(({ name }) => name));
  const [control, variant] = [namesIn('control'), namesIn('variant')];
  if (control.length + variant.length === 0) return 'Neither arm called a tool.';
  const changes = [...new Set([...control, ...variant])].flatMap((name) => {
    const [before, after] = [control, variant].map((names) => names.filter((each) => each === name).length);
    return before === after ? [] : `${name} ${plural(after!, 'time')} against ${before}`;
  });
  if (changes.length > 0) {
    const more = changes.length - MAX_TOOLS_NAMED;
    const named = changes.slice(0, MAX_TOOLS_NAMED).join(', ');
    return `The variant called ${named}${more > 0 ? `, and differed in ${plural(more, 'more tool')}` : ''}.`;
  }
  const differing = pairs.filter((pair) => differenceOf(pair.control, pair.variant) === 'tools').length;
  return differing > 0
    ? `The same tools were called, with other inputs or in another order in ${plural(differing, 'turn')}.`
    : 'The same tools were called with the same inputs.';
}

/** Describes what the variant changed. Each sentence gives the variant's figure first, then the control's. */
export function changesOf(paired: PairedTurns): ComparisonAnalysis['changes'] {
  const tokens = describeMeasure(paired, 'totalTokens');
  const cost = describeMeasure(paired, 'estimatedCost');
  const time = describeMeasure(paired, 'durationMs');
  return {
    answers: describeAnswers(paired.judged),
    tools: describeTools(paired.judged),
    cost: `${cost ? `The variant cost ${cost}.` : 'The cost is unknown.'}${tokens ? ` Tokens: ${tokens}.` : ''}`,
    time: time ? `The variant took ${time}.` : 'The time is unknown.',
  };
}

const toolNames = ({ toolCalls }: Pick<TurnPair['control'], 'toolCalls'>) =>
  toolCalls.map(({ name }) => name).join('\n');

/**
 * Whether the control reproduced the original. If only the wording or tool inputs differ, the result is null, since
 * only the judge can tell whether they mean the same.
 */
export function reproductionOf({ judged }: PairedTurns): ComparisonAnalysis['reproduction'] {
  const pairs = judged.flatMap(({ original, control }) => (original ? { original, control } : []));
  if (pairs.length === 0) return { reproduced: null, summary: 'No recorded message was replayed unchanged.' };
  const turns = plural(pairs.length, 'turn');
  const otherTools = pairs.filter(
    ({ original, control }) => toolNames(original) !== toolNames(control),
  ).length;
  const different = pairs.filter(
    ({ original, control }) => differenceOf(original, control) !== 'same',
  ).length;
  if (different === 0)
    return { reproduced: true, summary: `Control repeated the original exactly in ${turns}.` };
  if (otherTools > 0) {
    return {
      reproduced: false,
      summary: `Control called other tools than the original in ${otherTools} of ${turns}.`,
    };
  }
  const summary = `Control used the same tools as the original, but other words or inputs in ${different} of ${turns}.`;
  return { reproduced: null, summary };
}
