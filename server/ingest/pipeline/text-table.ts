import { hashText, type HashedText } from '../../store/sql/telemetry/texts.js';

/** A part of a long value: a few literal characters, or a text that is stored once. */
export type Piece = string | HashedText;

export const MIN_SHARED_LENGTH = 48;
/** A list with no more pieces than this is more likely a model's output than a history. */
const MIN_HISTORY_PIECES = 4;

/**
 * Matches the end of an object in a list: a message, or its last part. It relies on quotes in strings being escaped.
 */
const ITEM_END = /\}(?=\s*(?:\](?!,\s*\\)|,\s*\{\s*"))/g;

/** A cheap hash of the text's length and a few of its characters. */
function sampleOf(text: string): number {
  let sample = text.length;
  for (let at = text.length - 1, step = (text.length >> 3) + 1; at >= 0; at -= step) {
    sample = (sample * 31 + text.charCodeAt(at)) & 0xffffff;
  }
  return sample;
}

/** The distinct long texts of one request. Each is one object, so it crosses to the writer only once. */
export class TextTable {
  readonly #byHash = new Map<string, HashedText>();
  /** Most texts were added a moment ago, and comparing with a likely one costs far less than hashing. */
  readonly #recent = new Map<number, HashedText>();
  /** The start of the latest history, which the next call usually repeats. */
  #history = { text: '', pieces: [] as Piece[] };

  get all(): HashedText[] {
    return [...this.#byHash.values()];
  }

  add(body: string): HashedText {
    const sample = sampleOf(body);
    const recent = this.#recent.get(sample);
    if (recent?.body === body) return recent;
    const fresh = hashText(body);
    const text = this.#byHash.get(fresh.hash) ?? fresh;
    this.#byHash.set(text.hash, text);
    this.#recent.set(sample, text);
    return text;
  }

  /** Cuts a value into pieces. A list of messages is cut between them, since later calls repeat each one. */
  pieces(text: string): Piece[] {
    const { length } = this.#history.text;
    const goesOn = text.length > length && text.slice(0, length) === this.#history.text;
    const pieces = goesOn ? [...this.#history.pieces] : [];
    let literal = '';
    const add = (piece: string) => {
      if (piece.length < MIN_SHARED_LENGTH) literal += piece;
      else {
        if (literal) pieces.push(literal);
        pieces.push(this.add(piece));
        literal = '';
      }
    };

    let from = goesOn ? length : 0;
    if (from > 0 || text.includes('"role"')) {
      let cut = { at: from, pieces: pieces.length };
      for (ITEM_END.lastIndex = from; ITEM_END.test(text); from = ITEM_END.lastIndex) {
        // The punctuation before a message differs between an output and the histories that repeat it.
        let start = from;
        while (start < ITEM_END.lastIndex && text[start] !== '{') start++;
        add(text.slice(from, start));
        add(text.slice(start, ITEM_END.lastIndex));
        if (!literal) cut = { at: ITEM_END.lastIndex, pieces: pieces.length };
      }
      if (cut.pieces > MIN_HISTORY_PIECES)
        this.#history = { text: text.slice(0, cut.at), pieces: pieces.slice(0, cut.pieces) };
    }
    add(text.slice(from));
    if (literal) pieces.push(literal);
    return pieces;
  }
}
