import type { Message, Part, Turn } from '../protocol/conversation.js';
import type { Json } from '../protocol/json.js';

// What a search looks at, and what it matches. The index and "Find in this session" share it, so they agree.

/** In these scripts spaces do not mark off words, so each character is a word and a query is a phrase. */
const UNSPACED =
  ['Han', 'Hiragana', 'Katakana', 'Hangul', 'Thai', 'Lao', 'Khmer', 'Myanmar', 'Tibetan']
    .map((script) => `\\p{sc=${script}}`)
    .join('') + 'ーｰ';
const WORD = new RegExp(
  `(?=[\\p{L}\\p{N}])[${UNSPACED}][\\p{M}ﾞﾟ]*|\\p{Extended_Pictographic}|[\\p{L}\\p{N}](?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}])*`,
  'gu',
);
const NOT_ASCII = /[^\0-\x7f]/;
const ESCAPE = /\\(?:u([0-9a-fA-F]{4})|[nrt])/g;
/** Matches base64 data, which would only bloat the index. */
const BINARY = /^(?:data:[^,]{0,100},)?[A-Za-z0-9+/]{1000}/;

/** Normalizes case, width and accents. */
function fold(word: string): string {
  if (!NOT_ASCII.test(word)) return word.toLowerCase();
  const plain = word.normalize('NFKD').toLowerCase().replaceAll('ς', 'σ');
  return plain.replace(/[^\p{L}\p{N}\p{M}\p{Extended_Pictographic}]|[\u0300-\u036f]/gu, '');
}

const wordsOf = (text: string): string[] => (text.match(WORD) ?? []).map(fold).filter(Boolean);

/** Prepares text for the index. ASCII is left alone, since SQLite's `ascii` tokenizer treats it as `wordsOf` does. */
export const indexable = (text: string): string => (NOT_ASCII.test(text) ? wordsOf(text).join(' ') : text);

/** The text to index for several passages. No query holds the separator, so no phrase runs from one to the next. */
export const indexablePassages = (passages: string[]): string => passages.map(indexable).join(' ¶ ');

/** Tool data is often JSON inside a string, whose escapes would hide the words. */
const unescaped = (text: string): string =>
  text.includes('\\')
    ? text.replace(ESCAPE, (_escape, hex?: string) =>
        hex ? String.fromCharCode(Number.parseInt(hex, 16)) : ' ',
      )
    : text;

function flatten(value: Json, into: string[] = []): string[] {
  if (typeof value === 'string') {
    if (!BINARY.test(value)) into.push(value);
  } else if (Array.isArray(value)) for (const item of value) flatten(item, into);
  else if (typeof value !== 'object') into.push(String(value));
  else {
    for (const key in value) {
      into.push(`${key}:`);
      flatten(value[key] ?? null, into);
    }
  }
  return into;
}

function textOf(part: Part): string {
  switch (part.type) {
    case 'text':
    case 'reasoning':
      return part.text;
    case 'tool_call':
      return flatten(part.input, [part.name]).join(' ');
    case 'tool_result':
      return flatten(part.output).join(' ');
    case 'unknown':
      return flatten(part.raw).join(' ');
    case 'file':
      return part.name ?? '';
    case 'image':
      return '';
  }
}

/** The keys and values of tool data, without JSON's punctuation. */
export const textOfJson = (value: Json | undefined): string =>
  value == null ? '' : flatten(value).join(' ');

/** A backslash may be an escape or part of a path such as C:\temp, so both readings count. */
export const readingsOf = (text: string): string[] => [...new Set([unescaped(text), text])];

/** Everything in a turn that search looks at. */
export function passagesOf(turn: Turn): string[] {
  const messages: Message[] = [...turn.agentMessages, ...turn.subAgents.flatMap((agent) => agent.messages)];
  const parts = messages.flatMap((message) => message.parts);
  const requested = new Set(parts.map((part) => part.type === 'tool_call' && part.name));
  const unmentioned = turn.toolCalls.filter((call) => !requested.has(call.name));
  const texts = [
    turn.userInput ?? '',
    ...(turn.userFiles ?? []).map(textOf),
    ...parts.map(textOf),
    ...unmentioned.flatMap(({ name, input, output }) => [`${name} ${textOfJson(input)}`, textOfJson(output)]),
    ...turn.toolCalls.map((call) => call.error ?? ''),
    turn.error ?? '',
    ...(turn.retrievals ?? []).flatMap(({ query, documents }) => [
      query ?? '',
      ...documents.flatMap(({ source, text }) => [source ?? '', text]),
    ]),
    turn.sentInput ?? '',
  ];
  return texts.filter(Boolean).flatMap(readingsOf);
}

/** Words that must appear together, in this order. */
export interface Term {
  words: string[];
  /** Whether the last word may be the start of a longer one. */
  isPrefix: boolean;
}

/** Phones type curly quotes. A quote that is still open runs to the end, since the user may be typing. */
const QUERY_PART = /["“”„]([^"“”„]*)(["“”„]|$)|[^\s"“”„]+/g;

/** A term's last word may be the start of a longer one, unless it is a single character, or stands alone in quotes. */
export function termsOf(query: string): Term[] {
  const terms = new Map<string, Term>();
  for (const [part, quoted, closingQuote] of query.matchAll(QUERY_PART)) {
    const words = wordsOf(quoted ?? part);
    const isExact = Boolean(closingQuote) && words.length === 1;
    const term = { words, isPrefix: !isExact && [...(words.at(-1) ?? '')].length > 1 };
    if (words.length > 0) terms.set(JSON.stringify(term), term);
  }
  return [...terms.values()];
}

export interface Match {
  start: number;
  end: number;
  term: Term;
}

/** Where any of the terms occurs in a text, in order. */
export function matchesIn(text: string, terms: Term[]): Match[] {
  // Most texts hold no match, which shows without splitting them into words.
  const folded = fold(text);
  if (!terms.some(({ words }) => words.every((word) => folded.includes(word)))) return [];
  const found = [...text.matchAll(WORD)];
  const words = found.map(([word]) => fold(word));
  const matches: Match[] = [];
  for (const term of terms) {
    const open = term.isPrefix ? term.words.length - 1 : -1;
    found.forEach((first, at) => {
      const fits = term.words.every((word, n) =>
        n === open ? words[at + n]?.startsWith(word) : words[at + n] === word,
      );
      const last = fits && found[at + term.words.length - 1];
      if (last) matches.push({ start: first.index, end: last.index + last[0].length, term });
    });
  }
  return matches.sort((a, b) => a.start - b.start);
}

/** Splitting a text into words takes many times its size, so a long one is searched in windows. */
const WINDOW = 64_000;
/** Windows overlap by more than a query's length. */
const OVERLAP = 2000;
const EXCERPT_CONTEXT = 80;

/** The text around the first match in any of these texts, which may be megabytes long. */
export function firstExcerpt(texts: string[], terms: Term[]): string | undefined {
  for (const text of texts) {
    for (let from = 0; from < text.length; from += WINDOW) {
      const start = Math.max(0, from - OVERLAP);
      const window = text.slice(start, from + WINDOW + OVERLAP);
      // A word that the window's edge has cut is judged by the neighbouring window.
      const match = matchesIn(window, terms).find(
        (it) => start + it.start >= from && start + it.start < from + WINDOW,
      );
      if (match) return window.slice(Math.max(0, match.start - EXCERPT_CONTEXT), match.end + EXCERPT_CONTEXT);
    }
  }
  return undefined;
}
