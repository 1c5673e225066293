import { z } from 'zod';
import { parseJson, stringifyJson } from '../../src/lib/domain/json.js';
import { AppError } from '../util/errors.js';

/** About 6,000 tokens of English. */
export const PAGE_BYTES = 24_000;
const SHORT_VALUE_CHARS = 1500;
/** A character takes at most three bytes once it is escaped again, so that a piece always fits a page. */
const PIECE_CHARS = 7000;
const FOOTER_BYTES = 200;

export const cursor = z
  .number()
  .int()
  .min(0)
  .default(0)
  .describe('The nextCursor of the previous page. Keep the other arguments the same');
export const full = z
  .boolean()
  .default(false)
  .describe(`Do not shorten values that are over ${SHORT_VALUE_CHARS} characters`);

/** A value of which only the start is known. A page loads it if it has to show it whole. */
export class Unloaded {
  constructor(
    readonly start: string,
    readonly length: number,
    readonly load: () => Promise<unknown>,
  ) {}

  toJSON(): object {
    const start = this.start.slice(0, SHORT_VALUE_CHARS);
    return { start, charactersLeftOut: this.length - start.length };
  }
}

const holdsUnloaded = (value: unknown): boolean =>
  value instanceof Unloaded ||
  (typeof value === 'object' && value !== null && Object.values(value).some(holdsUnloaded));

async function loaded(value: unknown): Promise<unknown> {
  if (value instanceof Unloaded) return value.load();
  if (!holdsUnloaded(value)) return value;
  const entries = [];
  for (const [key, member] of Object.entries(value as object)) entries.push([key, await loaded(member)]);
  return Array.isArray(value) ? entries.map(([, member]) => member) : Object.fromEntries(entries);
}

/** A value as it is or, if it is long, its start with a count of what was left out. */
export function shorten(value: unknown, whole: boolean): unknown {
  if (value instanceof Unloaded) return whole ? value : value.toJSON();
  const text = typeof value === 'string' ? value : stringifyJson(value ?? null);
  if (whole) return value;
  if (text.length <= SHORT_VALUE_CHARS) return holdsUnloaded(value) ? parseJson(text) : value;
  return { start: text.slice(0, SHORT_VALUE_CHARS), charactersLeftOut: text.length - SHORT_VALUE_CHARS };
}

export function shortenEach(fields: object, whole: boolean): object {
  return Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, shorten(value, whole)]));
}

/** An item's line or, if that would not fit a page, its pieces. */
function linesOf(item: object): string[] {
  const line = stringifyJson(item);
  if (Buffer.byteLength(line) < PAGE_BYTES - FOOTER_BYTES) return [line];
  const pieces = Math.ceil(line.length / PIECE_CHARS);
  return Array.from({ length: pieces }, (_, index) =>
    JSON.stringify({
      piece: index + 1,
      pieces,
      json: line.slice(index * PIECE_CHARS, (index + 1) * PIECE_CHARS),
    }),
  );
}

/** The lines that fit one page. */
function firstThatFit(lines: string[]): string[] {
  let bytes = FOOTER_BYTES;
  const end = lines.findIndex((line) => (bytes += Buffer.byteLength(line) + 1) > PAGE_BYTES);
  return end === -1 ? lines : lines.slice(0, end);
}

const withFooter = (lines: string[], footer: object) => [...lines, JSON.stringify(footer)].join('\n');

const pastTheEnd = (from: number) =>
  new AppError('invalid', `The cursor ${from} is past the end. Start again without one.`);

/** One page of a document, as JSON lines. JSON keeps recorded text from passing as Lockstep's own words. */
export function documentPage(items: object[], from: number): string {
  const lines = items.flatMap(linesOf);
  if (from > 0 && from >= lines.length) throw pastTheEnd(from);
  const page = firstThatFit(lines.slice(from));
  const next = from + page.length;
  return withFooter(page, { nextCursor: next < lines.length ? next : null, linesLeft: lines.length - next });
}

/** A document that is too long to load whole. */
export interface Sections {
  count: number;
  /** The items of the section at `from`, and perhaps of some after it. */
  read(from: number): Promise<object[][]>;
}

/** Such a document's cursor holds a section, an item of it, and a line of that. */
const [SECTION, ITEM] = [1e10, 1e5];

/** One page of such a document. What it did not load counts as one line in `linesLeft`, which is then a lower bound. */
export async function sectionsPage({ count, read }: Sections, from: number): Promise<string> {
  const first = Math.floor(from / SECTION);
  const sections = first < count ? await read(first) : [];
  const lines: { text: string; at: number }[] = [];
  let bytes = 0;
  const unread: number[] = [];
  for (const [section, items] of sections.entries()) {
    for (const [index, item] of items.entries()) {
      const at = (first + section) * SECTION + index * ITEM;
      if (at + ITEM <= from) continue;
      if (bytes > PAGE_BYTES && (unread.length > 0 || holdsUnloaded(item))) {
        unread.push(at);
        continue;
      }
      for (const [line, text] of linesOf((await loaded(item)) as object).entries()) {
        if (at + line < from) continue;
        lines.push({ text, at: at + line });
        bytes += text.length;
      }
    }
  }
  if (lines[0]?.at !== from) throw pastTheEnd(from);
  const page = firstThatFit(lines.map(({ text }) => text));
  const end = first + sections.length;
  const nextCursor = lines[page.length]?.at ?? unread[0] ?? (end < count ? end * SECTION : null);
  return withFooter(page, {
    nextCursor,
    linesLeft: lines.length - page.length + unread.length + count - end,
  });
}

/** One page of a list. `rows` start at `from`, and there is one more than `limit` if the list goes on. */
export function listPage(rows: object[], from: number, limit: number, total?: number): string {
  const lines = rows.map((row) => stringifyJson(shortenEach(row, false)));
  // A row is always given, so that the cursor always moves.
  const page = lines.slice(0, Math.max(1, firstThatFit(lines.slice(0, limit)).length));
  return withFooter(page, { nextCursor: page.length < rows.length ? from + page.length : null, total });
}

/** The only page of a tool that must not be called again. If there is more, it names the tool that has it. */
export function firstPage(items: object[], moreIn: string): string {
  const lines = items.flatMap(linesOf);
  const page = firstThatFit(lines);
  return withFooter(page, { nextCursor: null, ...(page.length < lines.length && { moreIn }) });
}
