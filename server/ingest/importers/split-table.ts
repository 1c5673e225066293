import { pipeline } from 'node:stream';
import { parse } from 'csv-parse';
import { parse as parseAll } from 'csv-parse/sync';
import { AppError, codeOf } from '../../util/errors.js';
import { MAX_LINES_TO_HEADER, MIB } from '../limits.js';
import { quote } from '../otlp/decode/collector.js';
import { looseName } from './formats/fields.js';
import { NAMES } from './formats/names.js';
import { countLines, type Item } from './item.js';
import type { Warnings } from './warnings.js';

const DELIMITERS = [',', ';', '\t', '|'];
const OPTIONS = { relax_quotes: true, relax_column_count: true, ltrim: true, record_delimiter: '\n' };
const MAX_HEADER_CHARACTERS = 100_000;
const COLUMNS_SHOWN = 12;
const BAD_ROWS = 'Rows that could not be read';

/** A header has a column from each list of one of these rows. */
const HEADERS: (readonly string[])[][] = [
  [NAMES.role, NAMES.text],
  [NAMES.question, NAMES.answer],
  [NAMES.messages],
  [['traceid', 'contexttraceid', 'rootspanid', 'runtype', 'annotatorkind']],
  [['id'], ['timestamp'], ['bookmarked', 'projectid']],
];

interface Header {
  columns: string[];
  delimiter: string;
  line: number;
  /** The lines above it that are not blank. */
  titleLines: number;
  /** The text that has been read below it. */
  below: string;
}

function cellsOf(line: string, delimiter: string): string[] {
  if (line.length > MAX_HEADER_CHARACTERS) return [];
  const rows = parseAll(line, { ...OPTIONS, delimiter, skip_records_with_error: true });
  return (rows[0] ?? []).map((cell) => cell.trim());
}

function isHeader(cells: string[]): boolean {
  const names = cells.map(looseName);
  return HEADERS.some((lists) => lists.every((list) => list.some((name) => names.includes(name))));
}

function unknownColumns(columns: string[]): AppError {
  return new AppError(
    'invalid',
    `Nothing was imported. This looks like a table with the columns ${columns.slice(0, COLUMNS_SHOWN).map(quote).join(', ')}. ` +
      'Its header needs "role" and "content", or "question" and "answer", or "messages". Add "conversation_id" to group the rows.',
  );
}

/**
 * Finds the header of a table in the start of a file, and with it the delimiter. Undefined if the file is no table.
 * Throws for a table whose columns are unknown.
 */
export function findHeader(head: string): Header | undefined {
  const lines = head.split('\n', MAX_LINES_TO_HEADER);
  let widest: string[] = [];
  let best: Header | undefined;
  for (const [index, line] of lines.entries()) {
    if (/^\s*[{[]/.test(line)) return best;
    for (const delimiter of DELIMITERS) {
      const columns = cellsOf(line, delimiter);
      if (columns.length > widest.length) widest = columns;
      // A title can be one word, such as "Messages", so a wider header below it is preferred.
      if (!isHeader(columns) || columns.filter(Boolean).length <= (best?.columns.filter(Boolean).length ?? 0))
        continue;
      const above = lines.slice(0, index);
      best = {
        columns,
        delimiter,
        line: index + 1,
        titleLines: above.filter((text) => /[^\s,;|"]/.test(text) && !/^"?sep=/i.test(text)).length,
        below: head.slice([...above, line].join('\n').length + 1),
      };
    }
    if (best && best.columns.filter(Boolean).length > 1) return best;
  }
  // A program's own output may come before the JSON that it printed.
  if (!best && !/^\{/m.test(head) && widest.length > 1 && lines.filter(Boolean).length > 1)
    throw unknownColumns(widest);
  return best;
}

/** Yields each row of a table as an object. Cells lose the spaces around them, and an empty one is null. */
export async function* splitTable(
  { columns, delimiter, line, titleLines, below }: Header,
  rest: AsyncIterable<string>,
  warnings: Warnings,
  limit: number,
): AsyncGenerator<Item> {
  if (titleLines > 0)
    warnings.add(`Line ${line}: This was read as the header. The text above it was skipped.`);
  const parser = parse({
    ...OPTIONS,
    delimiter,
    raw: true,
    max_record_size: limit,
    skip_records_with_error: true,
    on_skip(error) {
      const problem =
        codeOf(error) === 'CSV_MAX_RECORD_SIZE'
          ? `This row is longer than ${limit / MIB} MiB`
          : codeOf(error) === 'CSV_QUOTE_NOT_CLOSED'
            ? 'The file ends inside a quoted cell'
            : 'The quotes in this row do not match';
      warnings.skip(BAD_ROWS, `Line ${line + Number(error?.lines)}: ${problem}, so the row was skipped.`);
      return undefined;
    },
  });
  async function* text() {
    yield below;
    yield* rest;
  }
  // Errors are thrown by the iteration, so the callback can be empty.
  const rows = pipeline(text, parser, () => {}) as AsyncIterable<{ record: string[]; raw: string }>;
  let next = line + 1;
  for await (const { record: cells, raw } of rows) {
    const place = `Line ${next}`;
    next += countLines(raw);
    const filled = cells.map((cell) => cell.trim());
    if (!filled.some(Boolean) || columns.every((column, at) => column === (filled[at] ?? ''))) continue;
    if (filled.slice(columns.length).some(Boolean)) {
      warnings.skip(
        BAD_ROWS,
        `${place}: This row has more cells than the header, so it was skipped. Put quotes around text that holds ${quote(delimiter)}.`,
      );
      continue;
    }
    if (raw.trim().includes('\n') && raw.split('"').length % 2 === 0)
      warnings.add(
        `${place}: A quote is not closed here, so the next rows may have become part of this one.`,
      );
    const named = columns.flatMap((column, at) => {
      // pandas writes its index first, under an empty name or that of a column.
      if (at === 0 && (!column || columns.includes(column, 1))) return [];
      if (!column && !filled[at]) return [];
      const name = column && columns.indexOf(column, Math.min(at, 1)) >= at ? column : `column ${at + 1}`;
      return [[name, filled[at] || null] as const];
    });
    yield { value: Object.fromEntries(named), place, list: 0, isRow: true };
  }
}
