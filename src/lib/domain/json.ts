import type { Json, JsonObject } from '../protocol/json.js';

const LARGE_DIGITS = 16;
const AFTER_VALUE_START = /(?<=(?:^|[:,[])\s*-?)/y;
const QUOTE_OR_NUMBER = /"|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/g;
const LARGE_INTEGER = /^-?[1-9]\d{15,399}$/;
// Large integers pass through JSON as strings with this prefix. It is random, so that input cannot forge it.
const MARK = `bigint-${crypto.getRandomValues(new Uint32Array(4)).join('-')}:`;
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, 'g');

const isDigit = (code: number) => code >= 48 && code <= 57;

/** Looks for a long run of digits where a value can start. It steps by that length, so it skips most of the text. */
function mayHoldLargeInteger(text: string): boolean {
  for (let at = LARGE_DIGITS - 1; at < text.length; at += LARGE_DIGITS) {
    if (!isDigit(text.charCodeAt(at))) continue;
    let start = at;
    while (start > 0 && isDigit(text.charCodeAt(start - 1))) start--;
    while (at < text.length && isDigit(text.charCodeAt(at))) at++;
    AFTER_VALUE_START.lastIndex = start;
    if (at - start >= LARGE_DIGITS && AFTER_VALUE_START.test(text)) return true;
  }
  return false;
}

function endOfString(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) return at + 1;
  }
  return text.length;
}

function markLargeIntegers(text: string): string {
  const token = new RegExp(QUOTE_OR_NUMBER);
  let marked = '';
  let copied = 0;
  for (let match = token.exec(text); match; match = token.exec(text)) {
    const [found] = match;
    if (found === '"') token.lastIndex = endOfString(text, match.index);
    else if (LARGE_INTEGER.test(found) && !Number.isSafeInteger(Number(found))) {
      marked += `${text.slice(copied, match.index)}"${MARK}${found}"`;
      copied = token.lastIndex;
    }
  }
  return copied === 0 ? text : marked + text.slice(copied);
}

/** `JSON.parse` that keeps large integers exact. */
export function parseJson(text: string): Json {
  const plain = JSON.parse(text) as Json;
  if (!mayHoldLargeInteger(text)) return plain;
  const marked = markLargeIntegers(text);
  if (marked === text) return plain;
  return JSON.parse(marked, (_key, value: unknown) =>
    typeof value === 'string' && value.startsWith(MARK) ? BigInt(value.slice(MARK.length)) : value,
  ) as Json;
}

/** Like `parseJson`, but returns undefined for text that is not JSON. */
export function tryParseJson(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

/** `JSON.stringify` that writes a bigint as a bare number. */
export function stringifyJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, null, indent);
  } catch {
    const mark = (_key: string, item: unknown) => (typeof item === 'bigint' ? MARK + item : item);
    return JSON.stringify(value, mark, indent).replace(MARKED, '$1');
  }
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
