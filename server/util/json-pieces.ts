import { randomUUID } from 'node:crypto';
import { stringifyJson } from '../../src/lib/domain/json.js';

// JSON that is too large for memory is described by a value with gaps. Each gap is loaded when the writer gets to it.

/** Random, so that no text can pass for a gap. */
const MARK = `gap-${randomUUID()}:`;
const GAP = new RegExp(`"${MARK}(\\d+)"`);

/** The gaps that the current call of `stringifyJson` has met. */
let met: Gap[] = [];

class Gap {
  constructor(readonly pieces: () => AsyncGenerator<string>) {}

  toJSON(): string {
    return MARK + (met.push(this) - 1);
  }
}

/** A gap for one value. It has the value's type, but only `jsonPieces` can read it. */
export const later = <Value>(load: () => Promise<Value>): Value =>
  new Gap(async function* () {
    yield* jsonPieces(await load());
  }) as Value;

/** A gap for a list, whose items are loaded one at a time. */
export const laterEach = <Item>(items: () => AsyncIterable<Item>): Item[] =>
  new Gap(async function* () {
    let before = '[';
    for await (const item of items()) {
      yield before;
      yield* jsonPieces(item);
      before = ',';
    }
    yield before === '[' ? '[]' : ']';
  }) as never;

/** The JSON of a value, with its gaps filled. */
export async function* jsonPieces(value: unknown): AsyncGenerator<string> {
  const text = stringifyJson(value);
  const gaps = met;
  met = [];
  if (gaps.length === 0) return yield text;
  for (const [index, piece] of text.split(GAP).entries()) {
    if (index % 2 === 0) yield piece;
    else yield* gaps[Number(piece)]!.pieces();
  }
}

/** Joins and cuts pieces of text into UTF-8 chunks. All but the last have `size` bytes, and each owns its buffer. */
export async function* inChunks(pieces: AsyncIterable<string>, size: number): AsyncGenerator<Uint8Array> {
  let held = Buffer.alloc(0);
  let text = '';
  function* take(atLeast: number) {
    held = Buffer.concat([held, Buffer.from(text)]);
    text = '';
    for (; held.length >= atLeast; held = held.subarray(size)) yield new Uint8Array(held.subarray(0, size));
  }
  for await (const piece of pieces) {
    text += piece;
    if (text.length >= size) yield* take(size);
  }
  yield* take(1);
}
