import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { attributeWord } from '../../../telemetry/attribute-words.js';
import type { Sql } from '../sql.js';

export interface SegmentRow {
  segment: number;
  /** A fingerprint of its steps. Empty if it has none. */
  steps: string;
  /** The ids of shared texts by hash: those that decoding it takes, and those that it only refers to. */
  texts: { needs: Record<string, number>; refersTo: Record<string, number> };
  /** Inflates when it is called. */
  json(): string;
}

type Stored = Pick<SegmentRow, 'segment' | 'steps'> & { texts: string; body: Buffer };

export const textIdsOfSegment = ({ needs, refersTo }: SegmentRow['texts']): number[] => [
  ...Object.values(needs),
  ...Object.values(refersTo),
];

/** Two keys with one hash only make a trace be read from further back. */
const hashOf = (key: string) => parseInt(attributeWord(key).slice(0, 10), 32);

export async function loadSegments(sql: Sql, trace: number, from: number, to: number): Promise<SegmentRow[]> {
  const query =
    'SELECT * FROM trace_segments WHERE trace = ? AND segment >= ? AND segment < ? ORDER BY segment';
  return (await sql.all<Stored>(query, trace, from, to)).map(({ segment, steps, texts, body }) => ({
    segment,
    steps,
    texts: JSON.parse(texts) as SegmentRow['texts'],
    json: () => inflateRawSync(body).toString(),
  }));
}

/** Returns what the deleted segments had, but for their bodies. */
export async function deleteSegments(
  sql: Sql,
  trace: number,
  from: number,
): Promise<Omit<SegmentRow, 'json'>[]> {
  await sql.run('DELETE FROM segment_keys WHERE trace = ? AND segment >= ?', trace, from);
  const query = 'DELETE FROM trace_segments WHERE trace = ? AND segment >= ? RETURNING segment, steps, texts';
  const rows = await sql.all<Omit<Stored, 'body'>>(query, trace, from);
  return rows.map((row) => ({ ...row, texts: JSON.parse(row.texts) as SegmentRow['texts'] }));
}

export const packSegment = (json: string): Buffer => deflateRawSync(json, { level: 1 });

export const insertSegments = (
  sql: Sql,
  trace: number,
  rows: (Omit<SegmentRow, 'json'> & { body: Buffer })[],
): Promise<void> =>
  sql.insert(
    'trace_segments (trace, segment, steps, texts, body)',
    rows.map(({ segment, steps, texts, body }) => [trace, segment, steps, JSON.stringify(texts), body]),
  );

/** Stores the keys of consecutive segments, of which the first is `from`. */
export function insertKeys(sql: Sql, trace: number, from: number, segments: Set<string>[]): Promise<void> {
  const first = new Map<number, number>();
  segments.forEach((keys, index) => {
    for (const hash of Array.from(keys, hashOf)) if (!first.has(hash)) first.set(hash, from + index);
  });
  const rows = Array.from(first, ([hash, segment]) => [trace, hash, segment]);
  return sql.insert('segment_keys (trace, hash, segment)', rows, 'DO NOTHING');
}

export async function firstSegmentWith(
  sql: Sql,
  trace: number,
  keys: Set<string>,
): Promise<number | undefined> {
  // With min(), a planner may walk the trace's segments in order, which takes as long as the trace is.
  const query = 'SELECT segment FROM segment_keys WHERE trace = ? AND hash IN ?';
  const segments = await sql.column<number>(query, trace, Array.from(keys, hashOf));
  return segments.length > 0 ? segments.reduce((a, b) => Math.min(a, b)) : undefined;
}
