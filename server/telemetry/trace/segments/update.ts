import { sizeOf } from '../../large-values.js';
import { CONTENT_FIELDS, ContentReader } from '../content.js';
import type { Reading } from '../reading.js';
import type { SegmentLimits } from './cuts.js';
import { readSegments, type Placed, type Segment, type SegmentsRead } from './read-segments.js';

/** Values that had to be loaded again are held up to this size in all, since the next view is often of the same one. */
const MAX_HELD_SIZE = 4 * 1024 * 1024;

/** A trace as it is stored. */
export interface StoredTrace {
  segmentCount: number;
  /** It has a fragment without a session id. */
  hasLink: boolean;
  /** The segments from `from` up to, but without, `to`. */
  load(from: number, to: number): Promise<Segment[]>;
  /** The first sealed segment that has one of these keys. */
  firstWith(keys: Set<string>): Promise<number | undefined>;
  /** Reads these records again with their values. They may be new ones. Yields each with its new reading. */
  reread(records: Reading[]): AsyncIterable<[Reading, Reading]>;
}

export interface UpdateOptions {
  traceId: string;
  owner?: string;
  limits?: SegmentLimits;
  /** Read every segment again. */
  isWhole?: boolean;
}

export interface TraceUpdate extends SegmentsRead {
  /** `segments` replace the stored ones from this one on. */
  from: number;
  /** The role and session that each stored record in them had. */
  before: Map<Reading, Placed>;
  /** Some record's session has changed, or a fragment without an id has come or gone. Then `from` is 0. */
  hasMoved: boolean;
}

/** Reads records, and loads the values of any whose views are missing until none is. */
async function readFully(
  stored: StoredTrace,
  base: Segment['checkpoint'],
  records: Reading[],
  options: UpdateOptions,
): Promise<SegmentsRead> {
  for (let held = 0; ;) {
    const reader = new ContentReader();
    const read = readSegments(base, records, { ...options, reader });
    if (reader.missing.size === 0) return read;
    const lacking = [...(base?.ancestors.map(({ record }) => record) ?? []), ...records].filter(
      ({ parsed }) => CONTENT_FIELDS.some((field) => parsed[field] && reader.missing.has(parsed[field])),
    );
    for await (const [record, fresh] of stored.reread(lacking)) {
      for (const field of CONTENT_FIELDS) {
        const [content, value] = [record.parsed[field], fresh.parsed[field]?.value];
        if (!content || !reader.missing.has(content)) continue;
        reader.supply(content, value);
        if ((held += sizeOf(value)) <= MAX_HELD_SIZE) content.value = value;
      }
    }
    if (reader.missing.size > 0) throw new Error(`A record of the trace ${options.traceId} is missing`);
  }
}

/**
 * Reads new records together with the trace's last segment. If they turn out to change an earlier one, it goes back
 * until it finds a checkpoint that holds, twice as far each time.
 */
export async function updateTrace(
  stored: StoredTrace,
  added: Reading[],
  options: UpdateOptions,
): Promise<TraceUpdate> {
  let loadedFrom = stored.segmentCount;
  let loaded: Segment[] = [];
  let from = options.isWhole ? 0 : Math.max(0, loadedFrom - 1);
  for (let step = 1; ; step *= 2) {
    if (from < loadedFrom) loaded = [...(await stored.load(from, loadedFrom)), ...loaded];
    loadedFrom = from;
    const before = new Map(loaded.flatMap(({ records }) => records).map((placed) => [placed.record, placed]));
    const read = await readFully(
      stored,
      loaded[0]?.checkpoint ?? null,
      [...before.keys(), ...added],
      options,
    );

    const related = from > 0 ? ((await stored.firstWith(read.related)) ?? from) : from;
    const hasMoved =
      read.heads.has(null) !== stored.hasLink ||
      read.segments.some(({ records }) =>
        records.some(
          ({ record, sessionId }) => (before.get(record) ?? { sessionId }).sessionId !== sessionId,
        ),
      );
    if (related < from) from = related;
    else if (!read.holds) from = Math.max(0, from - step);
    else if (hasMoved && from > 0) from = 0;
    else return { ...read, from, before, hasMoved };
  }
}
