import { parseJson, tryParseJson } from '../../../src/lib/domain/json.js';
import type { Json } from '../../../src/lib/protocol/json.js';
import { messageOf } from '../../util/errors.js';
import { MAX_ITEM_CHARACTERS, MAX_ITEM_VALUES, mayHoldMoreValues, MIB } from '../limits.js';
import type { Warnings } from './warnings.js';

/** One JSON value of a file: a line, a whole document, or a member of a top-level array. */
export interface Item {
  value: Json;
  /** Where the item is, for warnings. For example, `Line 3`. */
  place: string;
  /** Identifies the array that the item is a member of, or is 0 if there is none. */
  list: number;
  /** Set for a row of a table, whose values are all text or null. */
  isRow?: boolean;
}

/** Splits a file's text into items. Text that cannot be parsed becomes a warning. */
export interface Splitter {
  push(text: string): Iterable<Item>;
  end(): Iterable<Item>;
}

export const countLines = (text: string): number => text.split('\n').length - 1;

/** Replaces NaN and Infinity outside strings with null. Python writes them, although they are not JSON. */
function replaceNonFinite(text: string): string {
  let inString = false;
  return text.replace(/\\.|"|NaN|-?Infinity/g, (found) => {
    if (found === '"') inString = !inString;
    return inString || found === '"' || found.startsWith('\\') ? found : 'null';
  });
}

/** Accumulates the text of the item being read. Text that grows past the limit is dropped. */
export class PendingText {
  #text: string | null = '';
  readonly #warnings: Warnings;
  readonly #limit: number;

  constructor(warnings: Warnings, limit = MAX_ITEM_CHARACTERS) {
    this.#warnings = warnings;
    this.#limit = limit;
  }

  add(piece: string): void {
    if (this.#text !== null)
      this.#text = this.#text.length + piece.length > this.#limit ? null : this.#text + piece;
  }

  /** Parses and clears the text, which began on `line`. Returns undefined if it was blank or invalid. */
  take(line: number): Json | undefined {
    const text = this.#text?.trim();
    this.#text = '';
    if (text === undefined || mayHoldMoreValues(text, MAX_ITEM_VALUES)) {
      const excess = text
        ? `holds more than ${MAX_ITEM_VALUES.toLocaleString('en')} values`
        : `is longer than ${this.#limit / MIB} MiB`;
      const advice = 'Split it into JSON lines, or into the items of an array.';
      this.#warnings.skip('Values that are too large', `Line ${line}: This value ${excess}. ${advice}`);
      return undefined;
    }
    if (!text) return undefined;
    try {
      return this.#parse(text.endsWith(',') ? text.slice(0, -1) : text, line);
    } catch (error) {
      const message = messageOf(error);
      const position = Number(/at position (\d+)/.exec(message)?.[1] ?? 0);
      const reason = message
        .replace(/ in JSON at position.*/s, '')
        .replace(/\s+/g, ' ')
        .toWellFormed();
      this.#warnings.skip(
        'Text that is not JSON',
        `Line ${line + countLines(text.slice(0, position))}: This is not JSON (${reason}).`,
      );
      return undefined;
    }
  }

  #parse(text: string, line: number): Json {
    try {
      return parseJson(text);
    } catch (error) {
      const value = /NaN|Infinity/.test(text) ? tryParseJson(replaceNonFinite(text)) : undefined;
      if (value === undefined) throw error;
      this.#warnings.add(`Line ${line}: NaN and Infinity are not JSON, and were read as null.`);
      return value;
    }
  }
}
