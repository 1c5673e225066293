// A prompt is rarely the same twice: agents fill in the date, the customer's name or what they have retrieved. So
// prompts are compared by the words and pairs of words that they share.

/** Enough to tell prompts apart, and it bounds the time that a call waits. */
const COMPARED_CHARS = 4000;
const OPENING_WORDS = 8;

const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{N}][\p{L}\p{N}_@-]*|[.!?\n]/gu;
const SENTENCE_END = /^[.!?\n]$/;
const NAME = /^\p{Lu}\p{Ll}/u;
const DATE_OR_NUMBER =
  /\d|^(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|january|february|march|april|may|june|july|august|september|october|november|december)$/;
/** Nearly every prompt has these, so they would make any two short ones alike. */
const FILLER = new Set(['you', 'are', 'a', 'an', 'the', 'is', 'to', 'of', 'and', 'for']);
const BLANK = 1;

/** The hashes of a text's words and pairs of words, sorted. Sets of strings took most of the gateway's time. */
type Terms = Int32Array;

export interface PromptShape {
  /** With dates and numbers blanked. */
  terms: Terms;
  /** With names blanked too. */
  namelessTerms: Terms;
  /** Null for a prompt that is too short to have one. */
  opening: string | null;
}

/** One step of the FNV-1a hash. */
const mix = (hash: number, value: number) => Math.imul(hash ^ value, 0x01000193);

function hashOf(word: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < word.length; at++) hash = mix(hash, word.charCodeAt(at));
  return hash;
}

function termsOf(words: number[]): Terms {
  const pairs = words.slice(1).map((word, at) => mix(mix(words[at]!, 0), word));
  return new Int32Array(words.concat(pairs)).sort().filter((term, at, all) => term !== all[at - 1]);
}

function addWord(words: number[], word: number): void {
  if (word !== BLANK || words.at(-1) !== BLANK) words.push(word);
}

export function shapeOf(prompt: string): PromptShape {
  const half = COMPARED_CHARS / 2;
  const text = prompt.length > COMPARED_CHARS ? `${prompt.slice(0, half)}\n${prompt.slice(-half)}` : prompt;
  const [words, nameless]: [number[], number[]] = [[], []];
  let startsSentence = true;
  for (const token of text.match(WORD) ?? []) {
    const isName = !startsSentence && NAME.test(token);
    startsSentence = SENTENCE_END.test(token);
    const lower = token.toLowerCase();
    if (startsSentence || FILLER.has(lower)) continue;
    const word = DATE_OR_NUMBER.test(lower) ? BLANK : hashOf(lower);
    addWord(words, word);
    addWord(nameless, isName ? BLANK : word);
  }
  const opening = nameless.length < OPENING_WORDS ? null : nameless.slice(0, OPENING_WORDS).join(' ');
  return { terms: termsOf(words), namelessTerms: termsOf(nameless), opening };
}

/** The Dice coefficient: 0 for sets that share nothing, and 1 for equal ones. */
export function likeness(a: Terms, b: Terms): number {
  if (a.length + b.length === 0) return 1;
  let shared = 0;
  for (let inA = 0, inB = 0; inA < a.length && inB < b.length;) {
    const [x, y] = [a[inA]!, b[inB]!];
    if (x === y) shared++;
    if (x <= y) inA++;
    if (y <= x) inB++;
  }
  return (2 * shared) / (a.length + b.length);
}
