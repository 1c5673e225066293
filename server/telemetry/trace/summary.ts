import type { Attributes, LogRecord, Span } from '../../../src/lib/protocol/records.js';
import type { TraceRow } from '../../../src/lib/protocol/telemetry.js';
import { compareText, compareTimes } from '../time.js';

export const ERROR_STATUS = 2;

/** What a trace's row in a list needs of a span or a log. */
export interface RecordHead {
  /** Null for a log. */
  spanId: string | null;
  /** A span's parent, or the span that a log was written in. */
  parentId: string | null;
  /** Among logs, the order of arrival. */
  order?: number;
  name: string;
  /** A log starts and ends at its time. */
  start: string;
  end: string;
  origin: { service: string | null };
  hasFailed?: boolean;
  /** An importer made the times up. */
  isUntimed?: boolean;
}

export type SpanHead = Pick<
  Span,
  | 'span_id'
  | 'parent_span_id'
  | 'name'
  | 'start_time_unix_nano'
  | 'end_time_unix_nano'
  | 'status_code'
  | 'resource_attributes'
>;

/** Summarises the records so far. They can be added in any order. */
export interface Summary {
  /** The record that the trace is named after. */
  title?: RecordHead & { rank: number };
  spanTimes?: [start: string, end: string];
  logTimes?: [start: string, end: string];
  spans: number;
  errors: number;
  untimedSpans: number;
}

export const emptySummary = (): Summary => ({ spans: 0, errors: 0, untimedSpans: 0 });

export const isUntimed = ({ attributes }: Span | LogRecord): boolean =>
  attributes['lockstep.untimed'] === true;

export function serviceOf(resource: Attributes | undefined): string | null {
  const name = resource?.['service.name'];
  return typeof name === 'string' ? name : null;
}

/** Earlier first; of two that start together, the longer, which is likely the parent. */
const compareHeads = (a: RecordHead, b: RecordHead) =>
  (a.order ?? 0) - (b.order ?? 0) ||
  compareTimes(a.start, b.start) ||
  compareTimes(b.end, a.end) ||
  compareText(a.spanId ?? '', b.spanId ?? '');

function widen(range: Summary['spanTimes'], time: string): Summary['spanTimes'] {
  if (time === '0') return range;
  if (!range) return [time, time];
  if (compareTimes(time, range[0]) < 0) return [time, range[1]];
  return compareTimes(time, range[1]) > 0 ? [range[0], time] : range;
}

/** A trace is named after its earliest span that has no parent in it, or else any span, or else its first log. */
export function addToSummary(summary: Summary, record: RecordHead, hasParent: boolean): void {
  const { spanId, parentId, order, name, start, end, origin } = record;
  const rank = spanId === null ? 2 : Number(hasParent);
  const { title } = summary;
  if (!title || (rank - title.rank || compareHeads(record, title)) < 0)
    summary.title = { rank, spanId, parentId, order, name, start, end, origin };
  if (spanId === null) summary.logTimes = widen(summary.logTimes, start);
  else {
    summary.spanTimes = widen(widen(summary.spanTimes, start), end);
    summary.spans += 1;
    if (record.hasFailed) summary.errors += 1;
    if (record.isUntimed) summary.untimedSpans += 1;
  }
}

export function rowOf({
  title,
  spanTimes,
  logTimes,
  spans,
  errors,
}: Summary): Omit<TraceRow, 'trace_id' | 'session_ids'> {
  const [start, end] = (spans > 0 ? spanTimes : logTimes) ?? ['0', '0'];
  return {
    name: spans > 0 && title ? title.name : title?.name || 'logs',
    service_name: title?.origin.service ?? null,
    start_time_unix_nano: start,
    end_time_unix_nano: end,
    span_count: spans,
    error_count: errors,
  };
}

const headOf = (span: SpanHead): RecordHead => ({
  spanId: span.span_id,
  parentId: span.parent_span_id,
  name: span.name,
  start: span.start_time_unix_nano,
  end: span.end_time_unix_nano,
  origin: { service: serviceOf(span.resource_attributes) },
  hasFailed: span.status_code === ERROR_STATUS,
});

export const compareSpans = (a: SpanHead, b: SpanHead): number => compareHeads(headOf(a), headOf(b));

export function summarizeTrace(spans: SpanHead[], logs: LogRecord[]): ReturnType<typeof rowOf> {
  const summary = emptySummary();
  const ids = new Set<string | null>(spans.map((span) => span.span_id));
  for (const span of spans) addToSummary(summary, headOf(span), ids.has(span.parent_span_id));
  logs.forEach(({ event_name: name, time_unix_nano: time, resource_attributes }, order) => {
    const origin = { service: serviceOf(resource_attributes) };
    addToSummary(
      summary,
      { spanId: null, parentId: null, order, name, start: time, end: time, origin },
      false,
    );
  });
  return rowOf(summary);
}
