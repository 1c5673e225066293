import { createHash } from 'node:crypto';
import { isJsonObject, stringifyJson } from '../../../../src/lib/domain/json.js';
import type { Json, JsonObject } from '../../../../src/lib/protocol/json.js';
import type { Attributes } from '../../../../src/lib/protocol/records.js';
import type { RequestMessage } from '../../../../src/lib/protocol/request.js';
import { parseIfJson } from '../../../telemetry/content/values.js';
import { newAttributes } from '../../otlp/decode/collector.js';
import { textOf } from '../../otlp/decode/json-values.js';
import { validId } from '../../otlp/decode/values.js';
import { parsePythonLiteral } from './python-literal.js';

export type Field = Json | undefined;

/** An attribute's value, before it is written as text. */
export type Value = Field | RequestMessage[];

/** Reads a field by its camelCase name, or else by its snake_case name. */
export const fieldOf = (record: JsonObject, name: string): Field =>
  record[name] ?? record[name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`)];

export function objectsIn(field: Field): JsonObject[] {
  const list = structured(field);
  return Array.isArray(list) ? list.filter(isJsonObject) : [];
}

/** Builds attributes as instrumentation sends them: null values are left out, and objects and arrays become JSON. */
export function toAttributes(values: Record<string, Value>): Attributes {
  const attributes = newAttributes();
  for (const [key, value] of Object.entries(values)) {
    if (value != null) attributes[key] = typeof value === 'object' ? stringifyJson(value) : value;
  }
  return attributes;
}

/** A name without its case, spaces and punctuation, as people vary them in a header. */
export const looseName = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');

const looseKeys = new WeakMap<JsonObject, Map<string, string>>();

/** The record's key for the first of `names` that it has, however it is spelled. `names` are loose names. */
export function keyOf(record: JsonObject, names: readonly string[]): string | undefined {
  let keys = looseKeys.get(record);
  if (!keys) {
    keys = new Map(Object.keys(record).map((key) => [looseName(key), key]));
    looseKeys.set(record, keys);
  }
  const present = names.flatMap((name) => keys.get(name) ?? []);
  return present.find((key) => record[key] !== null && record[key] !== '') ?? present[0];
}

export function looseField(record: JsonObject, names: readonly string[]): Field {
  const key = keyOf(record, names);
  return key === undefined ? undefined : (record[key] ?? undefined);
}

/** Parses text that holds a list or a map, as JSON or as Python prints it. A table's cells are such text. */
export function structured(field: Field): Field {
  const parsed = parseIfJson(field);
  return typeof parsed === 'string' && /^\s*[[{]/.test(parsed) ? parsePythonLiteral(parsed) : parsed;
}

export function objectIn(field: Field): JsonObject {
  const value = structured(field);
  return isJsonObject(value) ? value : {};
}

export const prefixed = (prefix: string, fields: JsonObject): JsonObject =>
  Object.fromEntries(Object.entries(fields).map(([key, value]) => [prefix + key, value]));

function sortKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sortKeys);
  if (!isJsonObject(value)) return value;
  const keys = Object.keys(value).sort();
  return Object.fromEntries(keys.map((key) => [key, sortKeys(value[key])]));
}

/** Derives an id from content alone, so importing a file twice adds nothing. The algorithm must never change. */
export const derivedId = (bytes: number, ...content: unknown[]): string =>
  createHash('sha256')
    .update(stringifyJson(sortKeys(content)))
    .digest('hex')
    .slice(0, bytes * 2);

/** An id in hex, also written as a UUID, is kept. Any other text gives a derived one. Empty for no text. */
export function toId(field: Field, bytes: number): string {
  const text = textOf(field);
  const hex = text.replaceAll('-', '').toLowerCase();
  return text && ((/^[0-9a-f]+$/.test(hex) && validId(hex, bytes)) || derivedId(bytes, text));
}
