import type { Column } from '$lib/protocol/review.js';

export type { Column };
export { COLUMN_LABELS } from '$lib/domain/run-wording.js';

/** Builds `data-anchor` values. Pointers, selections, comments and the presenter's scroll position refer to these. */
export const anchors = {
  row: (turn: number) => `${turn}`,
  user: (turn: number) => `${turn}:user`,
  cell: (turn: number, column: Column) => `${turn}:${column}`,
  /** `block` counts the tool calls before the text, so it stays the same while a turn streams. */
  text: (turn: number, column: Column, block: number) => `${turn}:${column}:text:${block}`,
  reasoning: (turn: number, column: Column) => `${turn}:${column}:reasoning`,
  tool: (turn: number, column: Column, index: number) => `${turn}:${column}:tool:${index}`,
};
