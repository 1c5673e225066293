import type { LargeValue } from '../../fragment.js';
import {
  mapParts,
  partByReference,
  resultByReference,
  sizeOf,
  type KeepText,
  type PartHolder,
} from '../../large-values.js';
import { CONTENT_FIELDS, ContentReader, type Content } from '../content.js';
import type { ResultView } from '../read-steps.js';
import type { Reading } from '../reading.js';
import { readSegments } from './read-segments.js';

/** A value up to this size is kept, if other views of it may be needed. */
const MAX_KEPT_SIZE = 1024;

type View = PartHolder & Partial<ResultView>;

const viewByReference = (view: View, keep: KeepText): View =>
  view.result
    ? { result: resultByReference(view.result, keep) }
    : mapParts(view, (part) => partByReference(part, keep));

export function largeValuesInView(view: View): LargeValue[] {
  const found = view.result?.large ? [view.result.large] : [];
  mapParts(view, (part) => (part.large && found.push(part.large), part));
  return found;
}

export const mapValues = <From, To>(
  values: Record<string, From>,
  change: (value: From) => To,
): Record<string, To> =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [key, change(value)]));

/** Copies a reading with each of its contents changed. */
export function mapContents(record: Reading, change: (content: Content) => Content): Reading {
  const parsed = { ...record.parsed };
  for (const field of CONTENT_FIELDS) if (parsed[field]) parsed[field] = change(parsed[field]);
  return { ...record, parsed };
}

/** Drops the values of a reading, and leaves its views, with large values by reference. */
export function compact(record: Reading, keep: KeepText): Reading {
  const isStep = record.parsed.kind === 'model' || record.parsed.kind === 'tool';
  return mapContents(record, ({ value, views }) => ({
    value: (isStep && views) || sizeOf(value) > MAX_KEPT_SIZE ? undefined : value,
    views: views && mapValues(views, (view) => viewByReference(view, keep)),
  }));
}

/** Reads some records of a trace as if they were all, to learn which views they need, and then compacts them. */
export function readAhead(traceId: string, records: Reading[], keep: KeepText): Reading[] {
  if (records.every(({ dialect, event }) => dialect === null && !event)) return records;
  readSegments(null, records, { traceId, reader: new ContentReader(true) });
  return records.map((record) => compact(record, keep));
}
