import { isJsonObject, stringifyJson } from '../../../src/lib/domain/json.js';
import type { Json, JsonObject } from '../../../src/lib/protocol/json.js';
import { asObject, type MaybeJson } from '../../telemetry/content/values.js';
import { snakeCase } from '../../telemetry/request/setting-names.js';

/** Gemini takes each field in camel case or snake case. This finds the spelling that a body uses. */
const keyIn = (object: JsonObject, key: string) =>
  !(key in object) && snakeCase(key) in object ? snakeCase(key) : key;

/** `path` is keys joined by dots. */
export const getAt = (body: JsonObject, path: string): MaybeJson =>
  path.split('.').reduce<MaybeJson>((value, key) => asObject(value)[keyIn(asObject(value), key)], body);

/** Returns a copy that shares all else with `body`. Undefined removes the field, and any object that this empties. */
export function setAt(body: JsonObject, path: string, value: Json | undefined): JsonObject {
  if (getAt(body, path) === value) return body;
  const [first, ...rest] = path.split('.');
  const key = keyIn(body, first!);
  const inner = rest.length > 0 ? setAt(asObject(body[key]), rest.join('.'), value) : value;
  const isEmptied = rest.length > 0 && Object.keys(asObject(inner)).length === 0;
  const copy = { ...body };
  if (inner === undefined || isEmptied) delete copy[key];
  else copy[key] = inner;
  return copy;
}

function endOfString(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); ; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) return at + 1;
  }
}

/** The source of each item of an array, or of each key and value of an object in turn. `text` must be valid JSON. */
function childrenOf(text: string): string[] {
  const children: string[] = [];
  const token = /["[\]{},:]/g;
  let [depth, start] = [0, 0];
  while (token.test(text)) {
    const at = token.lastIndex - 1;
    const mark = text[at]!;
    if (mark === '"') token.lastIndex = endOfString(text, at);
    else if (mark === '[' || mark === '{') {
      if (++depth === 1) start = at + 1;
    } else if ((mark === ']' || mark === '}' ? depth-- : depth) === 1) {
      children.push(text.slice(start, at).trim());
      start = at + 1;
    }
  }
  return children.filter(Boolean);
}

/**
 * Writes `after` as JSON, and copies each value that it shares with `before` from `source`, the text of `before`.
 * Writing those again would turn 1.0 into 1 and reorder numeric keys, so a variant would differ by more than it says.
 */
export function rewriteJson(source: string, before: Json, after: Json): string {
  if (before === after) return source;
  if (Array.isArray(before) && Array.isArray(after)) {
    const sources = childrenOf(source);
    const places = new Map(before.map((item, index) => [item, index]));
    const items = after.map((item, index) => {
      const at = places.get(item) ?? (before.length === after.length ? index : undefined);
      return at === undefined ? stringifyJson(item) : rewriteJson(sources[at]!, before[at]!, item);
    });
    return `[${items.join(',')}]`;
  }
  if (!isJsonObject(before) || !isJsonObject(after)) return stringifyJson(after);
  const children = childrenOf(source);
  const sources = new Map<string, string>();
  for (let at = 0; at < children.length; at += 2)
    sources.set(JSON.parse(children[at]!) as string, children[at + 1]!);
  const keys = new Set([...sources.keys(), ...Object.keys(after)]);
  const members = [...keys].flatMap((key) => {
    if (!Object.hasOwn(after, key)) return [];
    const [known, value] = [sources.get(key), after[key]!];
    return `${JSON.stringify(key)}:${known ? rewriteJson(known, before[key]!, value) : stringifyJson(value)}`;
  });
  return `{${members.join(',')}}`;
}
