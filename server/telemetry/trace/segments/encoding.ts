// The stored form of a segment is JSON. What its records repeat, such as a resource, a system prompt or a question, is
// listed once in `values` and named by its index. A long value is a shared text, since other segments repeat it too.

import { parseJson, stringifyJson } from '../../../../src/lib/domain/json.js';
import type { Json } from '../../../../src/lib/protocol/json.js';
import type { FragmentState } from '../build-fragment.js';
import { LARGE_VALUE_SIZE, type KeepText } from '../../large-values.js';
import type { Reading } from '../reading.js';
import type { Checkpoint } from './checkpoint.js';
import { compact, largeValuesInView, mapContents, mapValues } from './compact.js';
import type { Segment } from './read-segments.js';

interface Stored {
  /** A hash, or a value in a list of one. */
  values: (string | [Json])[];
  segment: Segment;
}

/** Changes a value to its index, or back. The types do not follow, as only the stored JSON has indexes. */
type Swap = <Value>(value: Value) => Value;

function swapInReading(record: Reading, swap: Swap): Reading {
  const swapFields = (fields: object) => mapValues(fields as Record<string, unknown>, swap);
  const copy = mapContents(record, ({ value, views }) => ({
    value,
    views: views && mapValues(views, swapFields),
  }));
  return Object.assign(copy, {
    origin: swap(record.origin),
    resourceWords: swap(record.resourceWords),
    event: swap(record.event),
  });
}

type Conversations = FragmentState['link']['conversations'];

function mapSegment(
  { checkpoint, records }: Segment,
  change: (record: Reading) => Reading,
  changeMap: (conversations: Conversations) => Conversations,
): Segment {
  const changed: Checkpoint | null = checkpoint && {
    ...checkpoint,
    ancestors: checkpoint.ancestors.map((span) => ({ ...span, record: change(span.record) })),
    fragments: checkpoint.fragments.map((state) => ({
      ...state,
      link: { ...state.link, conversations: changeMap(state.link.conversations) },
    })),
  };
  return {
    checkpoint: changed,
    records: records.map((placed) => ({ ...placed, record: change(placed.record) })),
  };
}

/** Returns the JSON, the hashes of the texts that decoding it takes, and those of the large values that it refers to. */
export function encodeSegment(
  segment: Segment,
  keep: KeepText,
): { json: string; needs: string[]; refersTo: string[] } {
  const values: string[] = [];
  const needs: string[] = [];
  const refersTo: string[] = [];
  const byValue = new Map<unknown, number>();
  const byJson = new Map<string, number>();
  function indexOf(value: unknown): number | undefined {
    if (value === undefined || byValue.has(value)) return byValue.get(value);
    const json = stringifyJson(value);
    if (!byJson.has(json)) {
      const hash = json.length >= LARGE_VALUE_SIZE ? keep(json) : undefined;
      if (hash) needs.push(hash);
      byJson.set(json, values.push(hash ? JSON.stringify(hash) : `[${json}]`) - 1);
    }
    byValue.set(value, byJson.get(json)!);
    return byJson.get(json);
  }
  function encode(record: Reading): Reading {
    const compacted = mapContents(compact(record, keep), (content) => {
      for (const view of Object.values(content.views ?? {}))
        for (const { hash } of largeValuesInView(view)) refersTo.push(hash);
      return content;
    });
    return swapInReading(compacted, indexOf as Swap);
  }
  const json = stringifyJson(mapSegment(segment, encode, (map) => [...map] as unknown as Conversations));
  return { json: `{"values":[${values.join()}],"segment":${json}}`, needs, refersTo };
}

/** `valueOf` gives the parsed text that has a hash. */
export function decodeSegment(json: string, valueOf: (hash: string) => Json): Segment {
  const stored = parseJson(json) as unknown as Stored;
  const values = stored.values.map((value) => (typeof value === 'string' ? valueOf(value) : value[0]));
  const swap = ((index: number | undefined) => (index === undefined ? undefined : values[index])) as Swap;
  return mapSegment(
    stored.segment,
    (record) => swapInReading(record, swap),
    (entries) => new Map(entries),
  );
}
