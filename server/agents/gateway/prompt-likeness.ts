// A prompt is rarely the same twice: agents fill in the date, the customer's name or what they have retrieved. So
// prompts are compared by the words and pairs of words that they share.

/** Enough to tell prompts apart, and it bounds the time that a call waits. */
const COMPARED_CHARS = 8000;
const OPENING_WORDS = 8;

const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{N}][\p{L}\p{N}_@-]*|[.!?\n]/gu;
const SENTENCE_END = /^[.!?\n]$/;
const NAME = /^\p{Lu}\p{Ll}/u;
const DATE_OR_NUMBER =
  /\d|^(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|january|february|march|april|may|june|july|august|september|october|november|december)$/;
/** Nearly every prompt has these, so they would make any two short ones alike. */
const FILLER = new Set(['you', 'are', 'a', 'an', 'the', 'is', 'to', 'of', 'and', 'for']);
const BLANK = '#';

export interface PromptShape {
  /** With dates and numbers blanked. */
  terms: Set<string>;
  /** With names blanked too. */
  namelessTerms: Set<string>;
  /** Null for a prompt that is too short to have one. */
  opening: string | null;
}

function termsOf(words: string[]): Set<string> {
  const terms = new Set(words);
  for (let at = 1; at < words.length; at++) terms.add(`${words[at - 1]} ${words[at]}`);
  return terms;
}

function addWord(words: string[], word: string): void {
  if (word !== BLANK || words.at(-1) !== BLANK) words.push(word);
}

export function shapeOf(prompt: string): PromptShape {
  const half = COMPARED_CHARS / 2;
  const text = prompt.length > COMPARED_CHARS ? `${prompt.slice(0, half)}\n${prompt.slice(-half)}` : prompt;
  const [words, nameless]: [string[], string[]] = [[], []];
  let startsSentence = true;
  for (const token of text.match(WORD) ?? []) {
    const isName = !startsSentence && NAME.test(token);
    startsSentence = SENTENCE_END.test(token);
    const lower = token.toLowerCase();
    if (startsSentence || FILLER.has(lower)) continue;
    const word = DATE_OR_NUMBER.test(lower) ? BLANK : lower;
    addWord(words, word);
    addWord(nameless, isName ? BLANK : word);
  }
  const opening = nameless.length < OPENING_WORDS ? null : nameless.slice(0, OPENING_WORDS).join(' ');
  return { terms: termsOf(words), namelessTerms: termsOf(nameless), opening };
}

/** The Dice coefficient: 0 for sets that share nothing, and 1 for equal ones. */
export function likeness(a: Set<string>, b: Set<string>): number {
  if (a.size + b.size === 0) return 1;
  let shared = 0;
  for (const term of a) if (b.has(term)) shared++;
  return (2 * shared) / (a.size + b.size);
}
