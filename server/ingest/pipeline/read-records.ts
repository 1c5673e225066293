import type { Batch, LogRecord, Span } from '../../../src/lib/protocol/records.js';
import { packPart, type PackedPart } from '../../store/sql/telemetry/fragments.js';
import { WordReader } from '../../telemetry/attribute-words.js';
import { fingerprint } from '../../telemetry/fingerprint.js';
import type { FragmentHead, FragmentPart } from '../../telemetry/fragment.js';
import { DERIVATION_VERSION, traceOfLog } from '../../telemetry/index.js';
import { sizeOf, withReferences } from '../../telemetry/large-values.js';
import { ContentReader } from '../../telemetry/trace/content.js';
import { readingOfLog, readingOfSpan, type Reading } from '../../telemetry/trace/reading.js';
import { readAhead } from '../../telemetry/trace/segments/compact.js';
import {
  readSegments,
  type Placed,
  type SegmentsRead,
} from '../../telemetry/trace/segments/read-segments.js';
import type { Summary } from '../../telemetry/trace/summary.js';
import { groupBy } from '../../util/group-by.js';
import type { TextTable } from './text-table.js';

/** A trace within these limits is short. Its readings are not stored, since reading its records again is cheap. */
const SHORT_TRACE = { records: 64, size: 256 * 1024 };

export const isShort = (records: Reading[]): boolean =>
  records.length <= SHORT_TRACE.records &&
  records.reduce((sum, { size = 0 }) => sum + size, 0) <= SHORT_TRACE.size;

export interface FragmentUpdate {
  head: FragmentHead;
  parts: FragmentPart[];
  attributeWords: string;
}

export type Place = Omit<Placed, 'record'>;

/** A short trace that came with its root, read as if it had no other records. Usually it has none. */
export interface WholeTrace {
  summary: Summary;
  fragments: (Omit<FragmentUpdate, 'parts'> & { parts: PackedPart[] })[];
  /** For its spans, and then its logs. */
  places: Place[];
}

/** What the trace stage needs to know of a batch's records. */
export interface BatchFacts {
  readWith: number;
  traces: Map<string, WholeTrace>;
  /** The compact readings of the other traces' records, by their place in the batch. */
  spans: Map<number, Reading>;
  logs: Map<number, Reading>;
}

/** Stands for the code and the settings that records are read with. */
export const readWithOf = (sessionKeys: string[]): number =>
  parseInt(fingerprint(String(DERIVATION_VERSION), ...sessionKeys).slice(0, 8), 16) + 1;

/** Makes the readings of records, with what a store needs besides. */
export class ReadingMaker {
  readonly #words = new WordReader();
  readonly #options: { sessionKeys: string[] };

  constructor(sessionKeys: string[]) {
    this.#options = { sessionKeys };
  }

  span(span: Span): Reading {
    return this.#complete(readingOfSpan(span, this.#options), span, span.events);
  }

  log(log: LogRecord, order: number): Reading {
    return this.#complete(readingOfLog(log, order, this.#options), log, log.body);
  }

  #complete(
    reading: Reading,
    { attributes, resource_attributes }: Span | LogRecord,
    content: unknown,
  ): Reading {
    reading.words = this.#words.ofAttributes(attributes);
    reading.resourceWords = this.#words.ofResource(resource_attributes);
    reading.size = sizeOf(attributes) + sizeOf(content);
    return reading;
  }
}

/** The attribute words of each session's records. */
export function wordsBySession(records: Placed[]): Map<string | null, string> {
  const texts = new Map<string | null, string>();
  for (const [sessionId, group] of groupBy(records, (placed) => placed.sessionId)) {
    const words = new Set<string>();
    const lists = new Set<string[] | undefined>();
    for (const { record } of group) lists.add(record.words).add(record.resourceWords);
    for (const list of lists) list?.forEach((word) => words.add(word));
    texts.set(sessionId, [...words].join(' '));
  }
  return texts;
}

/** Each session's parts, numbered by their segments. One with no step is left out. */
export function partsBySession({ segments }: SegmentsRead, from: number): Map<string | null, FragmentPart[]> {
  const parts = new Map<string | null, FragmentPart[]>();
  segments.forEach((segment, index) => {
    for (const [sessionId, steps] of segment.steps) {
      if (!parts.has(sessionId)) parts.set(sessionId, []);
      if (steps.calls.length + steps.tools.length + steps.openings.length > 0 || steps.retrievals)
        parts.get(sessionId)!.push({ ...steps, part: from + index });
    }
  });
  return parts;
}

/** Returns nothing for a trace that the writer has to read with what is stored. */
function readWhole(traceId: string, records: Reading[]): WholeTrace | undefined {
  const hasRoot = records.some(({ spanId, parentId }) => spanId !== null && parentId === null);
  if (!hasRoot || !isShort(records) || records.some(({ origin }) => origin.isReplayProgram)) return undefined;
  const read = readSegments(null, records, { traceId, reader: new ContentReader() });
  const { records: placed, steps } = read.segments[0]!;
  if ([...steps.values()].some((part) => withReferences(part, () => '') !== part)) return undefined;
  const [parts, words] = [partsBySession(read, 0), wordsBySession(placed)];
  const places = new Map(placed.map(({ record, role, sessionId }) => [record, { role, sessionId }]));
  return {
    summary: read.summary,
    fragments: Array.from(read.heads, ([sessionId, head]) => ({
      head,
      parts: parts.get(sessionId)?.map(packPart) ?? [],
      attributeWords: words.get(sessionId) ?? '',
    })),
    places: records.map((record) => places.get(record)!),
  };
}

export function readRecords(batch: Batch, options: { sessionKeys: string[] }, texts: TextTable): BatchFacts {
  const maker = new ReadingMaker(options.sessionKeys);
  const all = [
    ...batch.spans.map((span, index) => ({ traceId: span.trace_id, index, record: maker.span(span) })),
    ...batch.logs.flatMap((log, index) => {
      const traceId = traceOfLog(log, options);
      return traceId === null ? [] : { traceId, index, record: maker.log(log, index) };
    }),
  ];
  const facts: BatchFacts = {
    readWith: readWithOf(options.sessionKeys),
    traces: new Map(),
    spans: new Map(),
    logs: new Map(),
  };
  for (const [traceId, members] of groupBy(all, (member) => member.traceId)) {
    const records = members.map(({ record }) => record);
    const spanIds = records.flatMap(({ spanId }) => spanId ?? []);
    const whole = new Set(spanIds).size === spanIds.length ? readWhole(traceId, records) : undefined;
    if (whole) facts.traces.set(traceId, whole);
    else {
      readAhead(traceId, records, (text) => texts.add(text).hash).forEach((record, at) =>
        (record.spanId === null ? facts.logs : facts.spans).set(members[at]!.index, record),
      );
    }
  }
  return facts;
}
