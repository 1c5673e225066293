import {
  ANALYSIS_CHANGE_LABELS,
  describeAgreement,
  DIFFERENCE_LABELS,
} from '../../../src/lib/domain/analysis-wording.js';
import { turnNumber } from '../../../src/lib/domain/format.js';
import type { PairAnalysis } from '../../../src/lib/protocol/analysis.js';
import type { Report } from '../../../src/lib/protocol/report.js';
import { PREFERENCE_LABELS } from '../../../src/lib/domain/vote-wording.js';
import { box, formatTime, heading, line, when, type Block, type Line } from './outline.js';
import { variantLine } from './summary.js';

function analysisBlocks(run: Report['run'], analysis: PairAnalysis): Block[] {
  const { model, reason, hypothesisOutcome, suggestion, agreement, cuts } = analysis;
  const points: Line[] = [
    ...when<Line>(hypothesisOutcome, [
      { strong: `Hypothesis ${hypothesisOutcome}:` },
      analysis.hypothesisReason ?? '',
    ]),
    [{ strong: 'Reproduction:' }, analysis.reproduction.summary],
    ...Object.entries(ANALYSIS_CHANGE_LABELS).map(([key, label]): Line => [
      { strong: `${label}:` },
      analysis.changes[key as keyof typeof ANALYSIS_CHANGE_LABELS],
    ]),
    [{ strong: 'Next:' }, analysis.nextStep],
    ...when<Line>(suggestion, [{ strong: 'Suggested change:' }, suggestion?.hypothesis ?? '']),
  ];
  const rows = analysis.turns.map((turn) => [
    `${turnNumber(run, turn.turn)}${turn.drifted ? ' (drifted)' : ''}`,
    turn.verdict ? PREFERENCE_LABELS[turn.verdict] : 'Not judged',
    turn.reason ?? DIFFERENCE_LABELS[turn.difference],
  ]);
  const source = model ? `Judged by ${model}, blind and in both orders,` : 'Measured, with no judge,';
  return [
    ...when(analysis.stale, box('warning', [line('The answers have changed since this analysis was made.')])),
    line({ strong: analysis.summary }, ...when(reason, reason ?? '')),
    { kind: 'list', items: points },
    ...(agreement ? [line(describeAgreement(agreement))] : []),
    ...when<Block>(model, {
      kind: 'fold',
      summary: 'The judge, turn by turn',
      always: true,
      blocks: [{ kind: 'table', head: ['Turn', 'Better', 'Why'], rows }],
    }),
    line({ aside: [`${source} on ${formatTime(analysis.createdAt)}.`, ...cuts].join(' ') }),
  ];
}

export function analysisSection({ run, analysis }: Report): Block[] {
  if (!analysis) return [];
  const byVariant = analysis.variants?.flatMap((each) => [
    variantLine(run, each.arm),
    ...analysisBlocks(run, each),
  ]);
  return [heading(2, 'Analysis'), ...(byVariant ?? analysisBlocks(run, analysis))];
}
