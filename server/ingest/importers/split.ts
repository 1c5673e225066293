import { tryParseJson } from '../../../src/lib/domain/json.js';
import { MAX_ITEM_CHARACTERS, MIB } from '../limits.js';
import { countLines, PendingText, type Item, type Splitter } from './item.js';
import { DocumentSplitter } from './split-document.js';
import { LineSplitter } from './split-lines.js';
import type { Warnings } from './warnings.js';

/** How much of a file is read to decide whether it is JSON lines or one document. */
const HEAD_LINES = 100;
const HEAD_CHARACTERS = 16 * MIB;

const INDENTED_VALUE = /^\{\n[ \t]+"/m;

/**
 * Inside a document, a value that fills a line is followed by a comma or a closing bracket. A value without one
 * proves that the file is JSON lines, even if its first lines are broken.
 */
function isJsonLines(head: string, isWholeFile: boolean): boolean {
  const first = head.split('\n', HEAD_LINES);
  if (INDENTED_VALUE.test(first.join('\n'))) return false;
  const seesTheEnd = isWholeFile && first.length < HEAD_LINES;
  const lines = first.map((line) => line.trim()).filter(Boolean);
  return lines.some((line, index) => {
    if (!/^[{[].*[}\]]$/s.test(line)) return false;
    const next = lines[index + 1];
    const standsAlone = next === undefined ? seesTheEnd : /^[{[]/.test(next) || index === 0;
    return standsAlone && tryParseJson(line) !== undefined;
  });
}

/** Yields the JSON values of a file, or the rows of a table, using bounded memory. */
export async function* splitItems(
  pieces: AsyncIterable<string>,
  warnings: Warnings,
  limit = MAX_ITEM_CHARACTERS,
): AsyncGenerator<Item> {
  const iterator = pieces[Symbol.asyncIterator]();
  const rest = { [Symbol.asyncIterator]: () => iterator };
  let head = '';
  let isWholeFile = false;
  for (let lines = 0; !isWholeFile && lines < HEAD_LINES && head.length < HEAD_CHARACTERS;) {
    const next = await iterator.next();
    if (next.done) isWholeFile = true;
    else [head, lines] = [head + next.value, lines + countLines(next.value)];
  }

  if (!/^\s*[{[]/.test(head)) {
    const { findHeader, splitTable } = await import('./split-table.js');
    const header = findHeader(head);
    if (header) return yield* splitTable(header, rest, warnings, limit);
  }
  const pending = new PendingText(warnings, limit);
  const splitter: Splitter = isJsonLines(head, isWholeFile)
    ? new LineSplitter(pending)
    : new DocumentSplitter(pending, warnings);
  yield* splitter.push(head);
  for await (const piece of rest) yield* splitter.push(piece);
  yield* splitter.end();
}
