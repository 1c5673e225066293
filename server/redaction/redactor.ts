import { createHmac } from 'node:crypto';
import type { RE2JS } from 're2js';
import { isJsonObject, stringifyJson, tryParseJson } from '../../src/lib/domain/json.js';
import type { Json, JsonObject } from '../../src/lib/protocol/json.js';
import type { Settings } from '../../src/lib/protocol/settings.js';
import { AppError, messageOf } from '../util/errors.js';
import { isCountKey, isIdKey, keyRules, type KeyRule } from './keys.js';

export const REDACTED = '[REDACTED]';
/** An id that was redacted before, as in an export that is imported again. */
const REDACTED_ID = /^\[REDACTED:[\w-]{12}\]$/;
/** A stream holds back this many characters, in case they turn out to start a secret. */
export const STREAM_HOLD = 256;
/** Anything nested deeper is replaced whole, since it cannot be checked. */
const MAX_DEPTH = 200;
const JSON_START = /^\s*["[{]/;

type Range = [start: number, end: number];

/** What keeps redacted ids apart. Without it, they are replaced like any other value. */
export interface IdOptions {
  /** The key of the hash, so that nobody without it can test a guess at an id. */
  secret: string;
  /** Keys that hold ids, besides the usual ones. */
  keys?: string[];
}

/** Whether a value holds nothing but counts, as a number, as digits or as JSON. */
function holdsOnlyCounts(value: Json | undefined, depth = 0): boolean {
  if (value === null || typeof value === 'number') return true;
  if (typeof value === 'string')
    return depth === 0 && value.length < 2000 && holdsOnlyCounts(tryParseJson(value), 1);
  return (
    depth < 4 && isJsonObject(value) && Object.values(value).every((item) => holdsOnlyCounts(item, depth + 1))
  );
}

function replaceRanges(text: string, ranges: Range[]): string {
  let [result, copied] = ['', 0];
  for (const [start, end] of ranges) {
    result += text.slice(copied, start) + REDACTED;
    copied = end;
  }
  return result + text.slice(copied);
}

export interface RedactingStream {
  /** Takes the next chunk, and returns the text that is now safe to show, which may be empty. */
  push(chunk: string): string;
  /** Returns the text that was held back. The stream can then be used again. */
  flush(): string;
}

/** Replaces the values of listed keys, and any text that matches a pattern. Other values are returned unchanged. */
export class Redactor {
  readonly #keys: KeyRule[];
  readonly #patterns: RE2JS[];
  readonly #ids: IdOptions | undefined;

  constructor(keys: KeyRule[], patterns: RE2JS[], ids?: IdOptions) {
    this.#ids = ids;
    this.#keys = keys;
    this.#patterns = patterns;
  }

  /** Applies the patterns to plain text. */
  text(text: string): string {
    return replaceRanges(text, this.#find(text));
  }

  /** Redacts a value, including JSON inside strings, which stays valid. `cache` saves the work on repeated strings. */
  json(value: Json, cache = new Map<string, string>()): Json {
    return this.#walk(value, cache, 0);
  }

  /** Applies the patterns to text that arrives in chunks, even where a secret is split between two. */
  stream(): RedactingStream {
    let held = '';
    /** The last character released. Patterns with `\b` or `^` need it as context. */
    let before = '';
    const release = (hold: number): string => {
      let cut = held.length - hold;
      if (cut <= 0) return '';
      if (/[\udc00-\udfff]/.test(held[cut] ?? '')) cut--;
      const ranges = this.#find(before + held, before.length).map(([start, end]): Range => [
        start - before.length,
        end - before.length,
      ]);
      cut = ranges.find(([start, end]) => start < cut && end > cut)?.[0] ?? cut;
      const safe = replaceRanges(
        held.slice(0, cut),
        ranges.filter(([, end]) => end <= cut),
      );
      before = hold === 0 ? '' : (held[cut - 1] ?? before);
      held = held.slice(cut);
      return safe;
    };
    return {
      push: (chunk) => {
        held += chunk;
        return release(this.#patterns.length > 0 ? STREAM_HOLD : 0);
      },
      flush: () => release(0),
    };
  }

  /** The matches of all patterns, in order, with overlaps joined. */
  #find(text: string, from = 0): Range[] {
    const found: Range[] = [];
    for (const pattern of this.#patterns) {
      if (!pattern.test(text)) continue;
      const matcher = pattern.matcher(text);
      for (let more = matcher.find(from); more; more = matcher.find()) {
        if (matcher.end() > matcher.start()) found.push([matcher.start(), matcher.end()]);
      }
    }
    const joined: Range[] = [];
    for (const range of found.sort(([a], [b]) => a - b)) {
      const last = joined.at(-1);
      if (last && range[0] < last[1]) last[1] = Math.max(last[1], range[1]);
      else joined.push(range);
    }
    return joined;
  }

  #walk(value: Json, cache: Map<string, string>, depth: number): Json {
    if (value === null || typeof value === 'boolean') return value;
    if (typeof value === 'string') return this.#string(value, cache, depth);
    if (typeof value !== 'object')
      return this.#string(String(value), cache, depth) === String(value) ? value : REDACTED;
    if (depth >= MAX_DEPTH) return REDACTED;
    if (Array.isArray(value)) {
      const items = value.map((item) => this.#walk(item, cache, depth + 1));
      return items.every((item, at) => item === value[at]) ? value : items;
    }
    const copy = Object.create(null) as JsonObject;
    let changed = false;
    for (const [key, item] of Object.entries(value)) {
      const name = this.#string(key, cache, depth + 1);
      copy[name] = this.#field(key, item, cache, depth + 1);
      changed ||= name !== key || copy[name] !== item;
    }
    return changed ? copy : value;
  }

  #field(key: string, value: Json, cache: Map<string, string>, depth: number): Json {
    const rules = this.#keys.filter(({ matches }) => matches(key));
    const redacted = rules.length > 0 ? REDACTED : this.#walk(value, cache, depth);
    if (redacted === value) return value;
    if (!rules.some(({ exact }) => exact) && isCountKey(key) && holdsOnlyCounts(value)) return value;
    if (typeof value === 'string' && REDACTED_ID.test(value)) return value;
    const isId =
      typeof value !== 'object' && value !== '' && (isIdKey(key) || this.#ids?.keys?.includes(key));
    if (!this.#ids || !isId) return redacted;
    // Sessions and users whose ids became the same would be merged.
    return `[REDACTED:${createHmac('sha256', this.#ids.secret).update(String(value)).digest('base64url').slice(0, 12)}]`;
  }

  #string(text: string, cache: Map<string, string>, depth: number): string {
    let result = cache.get(text);
    if (result === undefined) {
      const parsed = JSON_START.test(text) ? tryParseJson(text) : undefined;
      if (parsed === undefined) result = this.text(text);
      else {
        const redacted = this.#walk(parsed, cache, depth + 1);
        result = redacted === parsed ? text : stringifyJson(redacted);
      }
      cache.set(text, result);
    }
    return result;
  }
}

/**
 * Returns null when there is nothing to redact. Patterns are RE2, which never backtracks. An invalid pattern throws
 * an `invalid` error that names it.
 */
export async function createRedactor(
  { keys = [], patterns = [] }: Settings['redact'] = {},
  ids?: IdOptions,
): Promise<Redactor | null> {
  if (patterns.length === 0) return keys.length === 0 ? null : new Redactor(keyRules(keys), [], ids);
  const { RE2JS } = await import('re2js');
  const compiled = patterns.map((pattern, index) => {
    try {
      return RE2JS.compile(pattern);
    } catch (cause) {
      const advice = 'Patterns use RE2 syntax, which has no lookaround or backreferences.';
      throw new AppError(
        'invalid',
        `settings.json: redact.patterns[${index}]: ${messageOf(cause)}. ${advice}`,
        {
          cause,
        },
      );
    }
  });
  return new Redactor(keyRules(keys), compiled, ids);
}

/** The redactor that these settings ask for. */
export function redactorFor({ redact, sessionKeys }: Settings, idSecret?: string): Promise<Redactor | null> {
  return createRedactor(redact, idSecret ? { secret: idSecret, keys: sessionKeys } : undefined);
}
