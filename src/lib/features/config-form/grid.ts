import type { Draft, Row } from './draft.js';

// The form's variants are the ticked cells of a grid. A row is a prompt, and a column is a model.

const MAX_LABEL_LENGTH = 200;
const SEPARATOR = ' · ';

export interface Cell {
  row: number;
  column: number;
}

function editedRow(draft: Draft): Row {
  const { label, skippedColumns, variantAgentId, variantRef, promptEdits, replacesPrompt, wholePrompt } =
    draft;
  const { messageEdits, removeTools, keepTools, toolDescriptions, parameters } = draft;
  const prompt = { promptEdits, replacesPrompt, wholePrompt, messageEdits };
  return {
    label,
    skippedColumns,
    variantAgentId,
    variantRef,
    ...prompt,
    removeTools,
    keepTools,
    toolDescriptions,
    parameters,
  };
}

export const rowsOf = (draft: Draft): Row[] => draft.otherRows.toSpliced(draft.rowIndex, 0, editedRow(draft));

/** An empty model is the control's. */
export const modelsOf = ({ variantModel, moreModels }: Draft): string[] => [variantModel, ...moreModels];

export const isGrid = ({ otherRows, moreModels }: Draft): boolean => otherRows.length + moreModels.length > 0;

/** The cells that are played, in the order of their variants. */
export function cellsOf(draft: Draft): Cell[] {
  if (!draft.hasVariant) return [];
  if (!isGrid(draft)) return [{ row: 0, column: 0 }];
  const columns = [...modelsOf(draft).keys()];
  return rowsOf(draft).flatMap(({ skippedColumns }, row) =>
    columns.filter((column) => !skippedColumns.includes(column)).map((column) => ({ row, column })),
  );
}

/** Rows get letters, since variants have numbers. */
export const defaultRowName = (row: number): string => `Prompt ${String.fromCharCode(65 + row)}`;

export const rowName = (draft: Draft, row: number): string =>
  rowsOf(draft)[row]!.label.trim() || defaultRowName(row);

/** Names a variant after its row and, if the row is played on several, its model. */
export function labelOf(draft: Draft, { row, column }: Cell): string {
  const name = draft.otherRows.length > 0 ? rowName(draft, row) : draft.label.trim();
  const hasSeveralModels = cellsOf(draft).filter((cell) => cell.row === row).length > 1;
  const model = hasSeveralModels ? modelsOf(draft)[column]!.trim() : '';
  return [name, model].filter(Boolean).join(SEPARATOR).slice(0, MAX_LABEL_LENGTH).toWellFormed();
}

/** Takes back what `labelOf` added to a row's name. */
export function withoutModel(label: string, model: string): string {
  if (label === model) return '';
  return label.endsWith(SEPARATOR + model) ? label.slice(0, -(SEPARATOR + model).length) : label;
}

/** Replaces the rows, and opens one of them for editing. */
export const withRows = (draft: Draft, rows: Row[], edited: number): Draft => ({
  ...draft,
  ...rows[edited]!,
  otherRows: rows.toSpliced(edited, 1),
  rowIndex: edited,
});

export function withoutRow(draft: Draft, row: number): Draft {
  const edited = draft.rowIndex >= row ? Math.max(0, draft.rowIndex - 1) : draft.rowIndex;
  return withRows(draft, rowsOf(draft).toSpliced(row, 1), edited);
}

export const withModels = (draft: Draft, [variantModel = '', ...moreModels]: string[]): Draft => ({
  ...draft,
  variantModel,
  moreModels,
});

export function withoutColumn(draft: Draft, column: number): Draft {
  const rows = rowsOf(draft).map((row) => ({
    ...row,
    skippedColumns: row.skippedColumns.filter((it) => it !== column).map((it) => (it > column ? it - 1 : it)),
  }));
  return withModels(withRows(draft, rows, draft.rowIndex), modelsOf(draft).toSpliced(column, 1));
}

/** Keeps one variant, by its position, and drops the rest of the grid. */
export function withOnlyCell(draft: Draft, position: number): Draft {
  const cell = cellsOf(draft)[position];
  if (!cell) return draft;
  const row = { ...rowsOf(draft)[cell.row]!, skippedColumns: [] };
  return withModels(withRows(draft, [row], 0), [modelsOf(draft)[cell.column]!]);
}
