import { armLabel, hasSeveralVariants } from '../../../src/lib/domain/arms.js';
import { formatTurns } from '../../../src/lib/domain/format.js';
import {
  describePlace,
  differencesOf,
  countDifferences,
  DIFFERENCES_HEADING,
} from '../../../src/lib/domain/replay-differences.js';
import type { Report } from '../../../src/lib/protocol/report.js';
import type { ArmName, VariantChange } from '../../../src/lib/protocol/run.js';
import { summariseArm } from '../../../src/lib/domain/setup-changes.js';
import { box, heading, line, when, type Block, type Line } from './outline.js';
import { armsOf } from './summary.js';

const MAX_UNFOLDED_DIFFERENCES = 6;

function editBlocks({ before, after }: VariantChange): Block[] {
  const side = (arm: ArmName, label: string, text: string) =>
    box(arm, [
      line({ aside: label }),
      text.trim() ? { kind: 'text', text } : line({ aside: text ? 'Spacing' : 'Nothing' }),
    ]);
  const added = side('variant', before ? 'Replace with' : 'Add at the end', after ?? '');
  return [{ kind: 'columns', blocks: before ? [side('control', 'Find', before), added] : [added] }];
}

const placeOf = ({ applies, turns }: VariantChange): Line =>
  applies
    ? when(turns, { aside: `(only in ${formatTurns(turns ?? [])})` })
    : [{ tag: 'changes nothing in this session', tone: 'warning' }];

export function changesSection({ run }: Report): Block[] {
  const arms = armsOf(run).flatMap((arm): Block[] => {
    const changes = run.setups[arm]?.changes ?? [];
    const label = { strong: `${hasSeveralVariants(run.config) ? armLabel(run.config, arm) : `The ${arm}`}:` };
    if (changes.length === 0) return [line(label, summariseArm(run, arm).join('; '))];
    const edits = changes.filter(({ kind }) => kind === 'prompt_edit' || kind === 'message_edit');
    return [
      line(label),
      { kind: 'list', items: changes.map((change) => [change.summary, ...placeOf(change)]) },
      ...when<Block>(edits.length, {
        kind: 'fold',
        summary: 'The edits in full',
        blocks: edits.flatMap(editBlocks),
      }),
    ];
  });
  return when(arms.length, heading(2, 'What each arm changes'), ...arms);
}

export function notCarriedSection({ run }: Report): Block[] {
  const groups = differencesOf(run);
  const count = countDifferences(groups);
  const blocks = groups.flatMap(({ title, entries }): Block[] => [
    line({ strong: title }),
    { kind: 'list', items: entries.map((entry) => [entry.message, { aside: describePlace(entry) }]) },
  ]);
  const folded: Block = { kind: 'fold', summary: `${count} differences`, always: true, blocks };
  return when(
    count,
    heading(2, DIFFERENCES_HEADING),
    ...(count > MAX_UNFOLDED_DIFFERENCES ? [folded] : blocks),
  );
}
