import { parseJson } from '../../../../src/lib/domain/json.js';
import type { Json } from '../../../../src/lib/protocol/json.js';

/*
 * The stored form of a list of values: a JSON array, in which scalars and short strings stand for themselves.
 * Anything else is an array: "t" for a string or "j" for JSON text, then the pieces that spell it, each a
 * literal string or the id of a shared text. Where the cuts fall affects only how much is shared, so the
 * way of choosing them may change without a migration.
 */
type Packed = null | boolean | number | bigint | string | ['t' | 'j', ...(string | number)[]];

// The order of these fields is the stored format. The attributes' keys and values follow them.
export const SPAN_FIELDS = ['kind', 'status_message', 'dropped_attributes_count', 'events', 'links'] as const;
export const LOG_FIELDS = [
  'trace_id',
  'span_id',
  'time_unix_nano',
  'observed_time_unix_nano',
  'severity_number',
  'severity_text',
  'event_name',
  'body',
  'dropped_attributes_count',
] as const;

export function unpack(stored: string, textOf: (id: number) => string): Json[] {
  return (parseJson(stored) as Packed[]).map((packed) => {
    if (!Array.isArray(packed)) return packed;
    const [form, ...pieces] = packed;
    const text = pieces.map((piece) => (typeof piece === 'string' ? piece : textOf(piece))).join('');
    return form === 't' ? text : parseJson(text);
  });
}

/** The shared texts of a row, once for each use. */
export function textIdsOf({ origin, packed }: { origin: number; packed: string }): number[] {
  const ids = [origin];
  for (const value of JSON.parse(packed) as Packed[]) {
    if (Array.isArray(value)) for (const piece of value) if (typeof piece === 'number') ids.push(piece);
  }
  return ids;
}
