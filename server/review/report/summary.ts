import { armLabel, armTitle } from '../../../src/lib/domain/arms.js';
import { variantsIn } from '../../../src/lib/domain/comparisons.js';
import type { VariantName } from '../../../src/lib/protocol/arm-names.js';
import { describeCode } from '../../../src/lib/domain/code-version.js';
import {
  describeScope,
  formatDelta,
  formatShare,
  formatShareDelta,
  plural,
} from '../../../src/lib/domain/format.js';
import {
  differenceOf,
  formatMeasure,
  MEASURE_KINDS,
  type MeasureKind,
} from '../../../src/lib/domain/measure-kinds.js';
import type { Report } from '../../../src/lib/protocol/report.js';
import type { Column, VoteResults } from '../../../src/lib/protocol/review.js';
import type { ArmName, ArmSetup, RunDetail } from '../../../src/lib/protocol/run.js';
import { describeParameters } from '../../../src/lib/domain/setup-changes.js';
import { isSimulatedModel } from '../../../src/lib/domain/simulated.js';
import { hasVariant } from '../../../src/lib/domain/run-totals.js';
import { CONTROL_ALONE, describeArms } from '../../../src/lib/domain/run-wording.js';
import {
  describeEarlier,
  describeTally,
  describeTurnout,
  formatKappa,
  KAPPA_EXPLAINED,
  PREFERENCES,
} from '../../../src/lib/domain/vote-wording.js';
import { box, formatTime, heading, line, when, type Block, type Span } from './outline.js';

const MAX_TITLE_LENGTH = 100;

export const columnTag = (run: RunDetail, column: Column): Span => ({
  tag: armTitle(run.config, column),
  tone: column,
});

/** Introduces what follows as being about one of several variants. */
export const variantLine = (run: RunDetail, arm: VariantName): Block =>
  line({ tag: armLabel(run.config, arm), tone: arm }, 'against the control');
export const armsOf = (run: RunDetail): ArmName[] => Object.keys(run.arms) as ArmName[];

export function titleOf({ firstUserMessage }: RunDetail): string {
  const characters = [
    ...firstUserMessage
      .slice(0, 4 * MAX_TITLE_LENGTH)
      .replace(/\s+/g, ' ')
      .trim(),
  ];
  return `Review: ${characters.slice(0, MAX_TITLE_LENGTH).join('')}${characters.length > MAX_TITLE_LENGTH ? '…' : ''}`;
}

function modelName(model: string | null): string {
  return isSimulatedModel(model) ? `${model} (simulated)` : (model ?? 'unknown');
}

export function openingSection({ run, caveats, reproduction, decision, generatedAt }: Report): Block[] {
  const facts = [
    run.kind === 'review' ? `A recorded session on ${modelName(run.originalModel)}` : `Run ${run.id}`,
    `session ${run.sourceSessionId}`,
    describeScope(run)?.toLowerCase() ?? plural(run.turnCount, 'turn'),
    `written by Lockstep on ${formatTime(generatedAt)}`,
  ];
  return [
    heading(1, titleOf(run)),
    line({ aside: facts.join(' · ') }),
    ...when(run.hypothesis, line({ strong: 'Hypothesis:' }, run.hypothesis ?? '')),
    ...when(reproduction, line({ strong: 'Control against the original:' }, reproduction?.summary ?? '')),
    ...when(caveats.length, box('warning', [{ kind: 'list', items: caveats.map((caveat) => [caveat]) }])),
    heading(2, 'Decision'),
    decision.trim() ? { kind: 'text', text: decision } : line({ aside: 'No decision has been written.' }),
  ];
}

function agreementBlocks({ agreement }: VoteResults): Block[] {
  if (!agreement) return [];
  const rows = agreement.pairs.map(({ voters, turns, observed, kappa }) => [
    voters.map(({ name }) => name).join(' and '),
    String(turns),
    formatShare(observed),
    formatKappa(kappa),
  ]);
  return [
    line(
      `Voters agreed ${formatShare(agreement.observed)} of the time; mean κ ${formatKappa(agreement.kappa)}.`,
    ),
    {
      kind: 'fold',
      summary: 'Agreement by pair',
      always: true,
      blocks: [
        { kind: 'table', numeric: true, head: ['Pair', 'Turns', 'Agreed', 'κ'], rows },
        line({ aside: KAPPA_EXPLAINED }),
      ],
    },
  ];
}

export function votesSection({ run, votes, turnout, earlierVotes }: Report): Block[] {
  if (run.kind === 'review') return [];
  if (!hasVariant(run)) return [heading(2, 'Votes'), line({ aside: CONTROL_ALONE })];
  const earlier = earlierVotes.flatMap((each) => [
    heading(3, describeEarlier(each)),
    ...resultBlocks(run, each, each.arm),
  ]);
  if (!votes) {
    const hidden = line(`${describeTurnout(turnout)}.`, {
      aside: 'Votes stay hidden until they are revealed.',
    });
    return [heading(2, 'Votes'), hidden, ...earlier];
  }
  const current =
    turnout.count === 0 && turnout.replacedCount
      ? [line({ aside: 'An arm has played again, and its new answers have no votes yet.' })]
      : (votes.variants?.flatMap((each) => [
          variantLine(run, each.arm),
          ...resultBlocks(run, { ...votes, ...each }, each.arm),
        ]) ?? resultBlocks(run, votes));
  return [heading(2, 'Votes'), ...current, ...earlier];
}

function resultBlocks(run: RunDetail, votes: VoteResults, arm: VariantName = 'variant'): Block[] {
  const groups = { Everyone: votes.tally, Blind: votes.blind, Sighted: votes.sighted };
  return [
    line(
      { strong: `${describeTally(votes.tally, armTitle(run.config, arm))}.` },
      { aside: `Revealed by ${votes.revealedBy.name} on ${formatTime(votes.revealedAt)}.` },
    ),
    { kind: 'bar', tally: votes.tally },
    {
      kind: 'table',
      numeric: true,
      head: [
        'Voters',
        ...PREFERENCES.map((each) =>
          each === 'tie' ? 'Tie' : columnTag(run, each === 'variant' ? arm : each),
        ),
      ],
      rows: Object.entries(groups).map(([name, tally]) => [
        name,
        ...PREFERENCES.map((each) => `${tally[each]}`),
      ]),
    },
    ...agreementBlocks(votes),
  ];
}

function differenceCell(kind: MeasureKind, { columns }: Report['totals'], arm: VariantName): string {
  const difference = differenceOf(kind, columns.control, columns[arm]);
  return (
    formatDelta(difference?.amount, kind.format) +
    (difference?.share ? ` (${formatShareDelta(difference.share)})` : '')
  );
}

/** Ten columns would not fit on a page, so several variants get a row each. */
function metricsByArm({ run, totals }: Report): Block {
  const cell = (column: Column, kind: MeasureKind) => {
    const sum = totals.columns[column];
    if (!sum) return column !== 'original' && run.arms[column]?.dropped ? 'stopped' : 'unknown';
    const share = column !== 'original' && differenceOf(kind, totals.columns.control, sum)?.share;
    return formatMeasure(kind, sum) + (share ? ` (${formatShareDelta(share)})` : '');
  };
  return {
    kind: 'table',
    numeric: true,
    head: ['Arm (against the control)', ...MEASURE_KINDS.map(({ label }) => label)],
    rows: (['original', ...armsOf(run)] as const).map((column) => [
      columnTag(run, column),
      ...MEASURE_KINDS.map((kind) => cell(column, kind)),
    ]),
  };
}

export function metricsSection(report: Report): Block[] {
  const { run, totals } = report;
  const columns = ['original' as const, ...armsOf(run)];
  const compared = hasVariant(run);
  if (totals.turns.length === 0) {
    return [heading(2, 'Metrics'), line({ aside: `No turn has been completed by ${describeArms(run)}.` })];
  }
  const rows = MEASURE_KINDS.map((kind) => {
    return [
      kind.label,
      ...columns
        .map((column) => totals.columns[column])
        .map((sum) => (sum ? formatMeasure(kind, sum) : 'unknown')),
      ...when(compared, differenceCell(kind, totals, 'variant')),
    ];
  });
  const scope = `Over the ${plural(totals.turns.length, 'turn')} ${run.kind === 'review' ? 'recorded' : `that ${describeArms(run)} completed`}`;
  return [
    heading(2, 'Metrics'),
    variantsIn(run).length > 1
      ? metricsByArm(report)
      : {
          kind: 'table',
          numeric: true,
          head: [
            'Measure',
            ...columns.map((column) => columnTag(run, column)),
            ...when(compared, 'Variant − control'),
          ],
          rows,
        },
    line({ aside: `${scope}. First token is a mean, and cost is an estimate.` }),
  ];
}

export function settingsSection({ run }: Report): Block[] {
  const setups = Object.entries(run.setups) as [ArmName, ArmSetup][];
  if (setups.length === 0) return [];
  const row = (label: string, read: (setup: ArmSetup, arm: ArmName) => string): Span[] => [
    label,
    ...setups.map(([arm, setup]) => read(setup, arm)),
  ];
  const overrides = (arm: ArmName) =>
    run.arms[arm]?.overrides.map(({ dimension, status }) => `${dimension.replace('_', ' ')}: ${status}`) ??
    [];
  const sideBySide = (summary: string, read: (setup: ArmSetup) => string): Block[] => {
    const texts = setups.map(([, setup]) => read(setup));
    const same = new Set(texts).size === 1;
    const each = setups.map(([arm, setup]) =>
      box(arm, [line(columnTag(run, arm)), { kind: 'text', text: read(setup) || 'Unknown' }]),
    );
    const blocks: Block[] = same ? [{ kind: 'quote', text: texts[0]! }] : [{ kind: 'columns', blocks: each }];
    const title = hasVariant(run)
      ? `${summary}: ${same ? `the same in ${setups.length > 2 ? 'all' : 'both'} arms` : 'changed'}`
      : summary;
    return when(texts.some(Boolean), { kind: 'fold', summary: title, blocks, ...(same && { always: true }) });
  };
  const descriptionsOf = ({ tools }: ArmSetup) =>
    new Map(tools.map(({ name, description = '' }) => [name, description]));
  const [baseline, ...others] = setups.map(([, setup]) => descriptionsOf(setup));
  const isRedescribed = others.some((tools) =>
    [...tools].some(([name, text]) => (baseline?.get(name) ?? text) !== text),
  );
  // Direct replay sends each call its own recorded prompt, and a setup holds only the first of them.
  const isFirstPrompt =
    setups.some(([, { agent, changes }]) => agent.capabilities.replaysRequests && changes) && !run.spanId;
  const table = [
    ['Setting', ...setups.map(([arm]) => columnTag(run, arm))],
    row('Agent', ({ agent }) => agent.name),
    ...when(
      run.config?.commits,
      row('Code', ({ code }) => (code ? describeCode(code, code.commit) : 'as it is')),
    ),
    row('Model', ({ model }) => modelName(model)),
    row('Parameters', ({ parameters }) => describeParameters(parameters)),
    row('Tools', ({ tools }) => tools.map(({ name }) => name).join(', ') || 'none'),
    row('Overrides', (_setup, arm) => overrides(arm).join(', ') || 'none'),
  ];
  // Several variants get a row each, and the settings become the columns.
  const [head, ...rows] =
    setups.length > 2 ? table[0]!.map((_, column) => table.map((cells) => cells[column]!)) : table;
  return [
    heading(2, 'Settings'),
    { kind: 'table', head: setups.length > 2 ? head!.with(0, 'Arm') : head!, rows },
    line({ aside: `The original was recorded on ${modelName(run.originalModel)}.` }),
    ...sideBySide(
      isFirstPrompt ? 'First system prompt' : 'System prompt',
      ({ systemPrompt }) => systemPrompt ?? '',
    ),
    ...(isRedescribed
      ? sideBySide('Tool descriptions', ({ tools }) =>
          tools.map(({ name, description = '' }) => `${name}: ${description}`).join('\n'),
        )
      : []),
  ];
}
