import type { Item, PendingText, Splitter } from './item.js';
import type { Warnings } from './warnings.js';

const NOT_BLANK = /[^\s,]|\n/g;
const STRUCTURE = /["{}[\],\n]/g;
const IN_STRING = /["\\\n]/g;

/**
 * Splits JSON whose values span lines. It only finds where each value ends. Members of a top-level array are yielded
 * one by one, so a large array is never held in memory and a bad member does not affect the others.
 */
export class DocumentSplitter implements Splitter {
  #line = 1;
  #lists = 0;
  #inList = false;
  /** The value being read. A `bare` one is neither an object nor an array. */
  #value: { line: number; bare: boolean; depth: number; inString: boolean; escaped: boolean } | null = null;
  readonly #pending: PendingText;
  readonly #warnings: Warnings;

  constructor(pending: PendingText, warnings: Warnings) {
    this.#pending = pending;
    this.#warnings = warnings;
  }

  *push(text: string): Iterable<Item> {
    for (let at = 0; at < text.length;) {
      const start = this.#value ? at : this.#findStart(text, at);
      const end = this.#findEnd(text, start);
      this.#pending.add(text.slice(start, end));
      if (end === undefined) return;
      yield* this.#take();
      at = end;
    }
  }

  *end(): Iterable<Item> {
    if (this.#value && !this.#value.bare) {
      this.#warnings.skip(
        'Text that is not JSON',
        `Line ${this.#value.line}: The file ends before this value does.`,
      );
      return;
    }
    yield* this.#take();
    if (this.#inList) this.#warnings.add(`Line ${this.#line}: The file ends before its array does.`);
  }

  *#take(): Iterable<Item> {
    const line = this.#value?.line ?? this.#line;
    const value = this.#pending.take(line);
    this.#value = null;
    if (value !== undefined) yield { value, place: `Line ${line}`, list: this.#inList ? this.#lists : 0 };
  }

  /** Skips whitespace, commas and top-level brackets, and returns where the next value starts. */
  #findStart(text: string, from: number): number {
    NOT_BLANK.lastIndex = from;
    for (let match; (match = NOT_BLANK.exec(text));) {
      const [mark] = match;
      if (mark === '\n') this.#line++;
      else if (mark === ']' && this.#inList) this.#inList = false;
      else if (mark === '[' && !this.#inList) [this.#inList, this.#lists] = [true, this.#lists + 1];
      else {
        const bare = mark !== '{' && mark !== '[';
        this.#value = { line: this.#line, bare, depth: 0, inString: false, escaped: false };
        return match.index;
      }
    }
    return text.length;
  }

  /** Returns where the current value ends, or undefined if it continues beyond `text`. */
  #findEnd(text: string, from: number): number | undefined {
    const value = this.#value;
    if (!value) return undefined;
    for (let at = from; at < text.length;) {
      if (value.escaped && text[at] !== '\n') at++;
      value.escaped = false;
      const marks = value.inString ? IN_STRING : STRUCTURE;
      marks.lastIndex = at;
      if (!marks.test(text)) return undefined;
      at = marks.lastIndex;
      const mark = text[at - 1];
      if (mark === '\\') value.escaped = true;
      else if (mark === '"') value.inString = !value.inString;
      else if (value.bare) {
        if (mark === '\n' || (this.#inList && (mark === ',' || mark === ']'))) return at - 1;
      } else if (mark === '\n') {
        // A JSON string cannot span lines. Ending it here keeps a missing quote from swallowing the rest of the file.
        value.inString = false;
        this.#line++;
      } else if (mark === '{' || mark === '[') value.depth++;
      else if (mark !== ',' && --value.depth === 0) return at;
    }
    return undefined;
  }
}
