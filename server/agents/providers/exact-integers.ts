import { randomUUID } from 'node:crypto';
import type { Json } from '../../../src/lib/protocol/json.js';

// The SDKs write JSON themselves and cannot write a bigint, so one passes through them as marked text.
const MARK = `integer-${randomUUID()}:`;
// The quotes are escaped where a tool call's arguments are JSON within JSON.
const MARKED = new RegExp(`\\\\*"${MARK}(-?\\d+)\\\\*"`, 'g');

export function markIntegers(value: Json): unknown {
  return JSON.parse(JSON.stringify(value, (_key, item) => (typeof item === 'bigint' ? MARK + item : item)));
}

export const restoreIntegers = (body: string): string => body.replace(MARKED, '$1');
