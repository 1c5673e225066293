import type { Json } from '../../src/lib/protocol/json.js';
import type { Attributes } from '../../src/lib/protocol/records.js';

/** The longest `key=value` that a filter can ask for. */
const MAX_PAIR_LENGTH = 1000;

type Hashes = [number, number];

function extend([a, b]: Hashes, text: string): Hashes {
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    a = Math.imul(a ^ code, 0x01000193);
    b = Math.imul(b ^ code, 0x85ebca6b);
    b ^= b >>> 15;
  }
  return [a, b];
}

const hashesOf = (text: string) => extend([0x811c9dc5 | 0, 0x9e3779b9 | 0], text);
const toWord = ([a, b]: Hashes) => (a >>> 1).toString(32).padStart(7, '0') + (b >>> 1).toString(32);

/** Hashes `key=value` to a token for the attribute index: 62 bits from two multiplicative hashes. */
export const attributeWord = (pair: string): string => toWord(hashesOf(pair));

/** Makes the tokens of attributes. Most keys have the value that they had last time, so it remembers that one. */
export class WordReader {
  readonly #keys = new Map<string, { hashes: Hashes; value?: Json; word: string }>();
  readonly #resources = new Map<Attributes, string[]>();

  /** One token for each scalar attribute or list item. */
  ofAttributes(attributes: Attributes): string[] {
    const words: string[] = [];
    for (const key in attributes) this.#add(key, attributes[key] ?? null, words);
    return words;
  }

  /** Returns the same list for the same resource. */
  ofResource(resource: Attributes): string[] {
    let words = this.#resources.get(resource);
    if (!words) this.#resources.set(resource, (words = this.ofAttributes(resource)));
    return words;
  }

  #add(key: string, value: Json, words: string[]): void {
    if (Array.isArray(value)) for (const item of value) this.#add(key, item, words);
    if (typeof value === 'object') return;
    const text = String(value);
    if (key.length + text.length >= MAX_PAIR_LENGTH) return;
    let known = this.#keys.get(key);
    if (!known) this.#keys.set(key, (known = { hashes: hashesOf(`${key}=`), value: undefined, word: '' }));
    if (known.value !== value) [known.value, known.word] = [value, toWord(extend(known.hashes, text))];
    words.push(known.word);
  }
}
