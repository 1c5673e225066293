import { parseJson } from '../../../src/lib/domain/json.js';

/** Reads JSON that a store wrote itself, so its type needs no check. */
export const fromJson = <Value>(text: string): Value => parseJson(text) as unknown as Value;

export const fromJsonOrNull = <Value>(text: string | null | undefined): Value | null =>
  text ? fromJson<Value>(text) : null;
