import type { Measures } from '../protocol/conversation.js';
import type { VariantName } from '../protocol/arm-names.js';
import { variantsIn } from './comparisons.js';
import { sumMeasures } from './measures.js';
import type { ArmName, ArmTurn, RunDetail } from '../protocol/run.js';
import type { Column } from '../protocol/review.js';

export type RunTurns = Pick<RunDetail, 'arms' | 'original' | 'script' | 'firstTurn'>;

export const hasVariant = (run: Pick<RunDetail, 'arms'>): boolean => Object.keys(run.arms).length > 1;

/** A turn's measures in one column. Null if that column has no completed answer for the turn. */
export function measuresAt(run: RunTurns, column: Column, turn: number): Measures | null {
  if (column === 'original') return run.original[turn]?.metrics ?? null;
  const attempt = run.arms[column]?.turns[turn];
  return attempt?.status === 'completed' ? attempt.metrics : null;
}

export interface Totals {
  /** The turns that are summed. */
  turns: number[];
  columns: Partial<Record<Column, Measures>>;
}

const isCounted = (turn: ArmTurn | undefined) => turn?.status === 'completed' && !turn.inherited;

/**
 * Sums over the turns that every arm completed in this run, so that the columns can be compared. A variant that the run
 * went on without has no totals.
 */
export function totalsOf(run: RunTurns): Totals {
  const arms = (Object.keys(run.arms) as ArmName[]).filter((arm) => !run.arms[arm]!.dropped);
  const turns = [...run.script.keys()].filter((turn) =>
    arms.every((arm) => isCounted(run.arms[arm]?.turns[turn])),
  );
  const columns: Totals['columns'] = {};
  for (const column of ['original', ...arms] as const) {
    const answered = turns.flatMap((turn) => measuresAt(run, column, turn) ?? []);
    if (answered.length) columns[column] = sumMeasures(answered);
  }
  return { turns, columns };
}

/** The first turn at which a recorded user message no longer fitted some arm's earlier answers. */
export function firstDrift(run: Pick<RunDetail, 'arms'>): number | null {
  const found = Object.values(run.arms)
    .map((arm) => arm.turns.findIndex((turn) => turn.drift))
    .filter((turn) => turn !== -1);
  return found.length ? Math.min(...found) : null;
}

const toolsCalled = (turn: ArmTurn) => turn.toolCalls.map(({ name }) => name).join('\n');

/** How a variant differs from the control at a turn, with tools taking precedence over text. Null until both have completed it. */
export function contrastAt(
  run: Pick<RunDetail, 'arms'>,
  turn: number,
  arm: VariantName = 'variant',
): 'tools' | 'text' | 'same' | null {
  const [control, variant] = [run.arms.control?.turns[turn], run.arms[arm]?.turns[turn]];
  if (control?.status !== 'completed' || variant?.status !== 'completed') return null;
  if (toolsCalled(control) !== toolsCalled(variant)) return 'tools';
  return control.output === variant.output ? 'same' : 'text';
}

/** The variants that said or did something else than the control at a turn. */
export const variantsDifferingAt = (run: Pick<RunDetail, 'arms'>, turn: number): VariantName[] =>
  variantsIn(run).filter((arm) => (contrastAt(run, turn, arm) ?? 'same') !== 'same');

/** The turns in which any variant differs from the control. */
export const differingTurns = (run: RunTurns): number[] =>
  totalsOf(run).turns.filter((turn) => variantsDifferingAt(run, turn).length > 0);
