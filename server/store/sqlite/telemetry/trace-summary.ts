import type { Attributes, LogRecord, Span } from '../../../../src/lib/protocol/records.js';
import type { TraceRow } from '../../../../src/lib/protocol/telemetry.js';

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

const ERROR_STATUS = 2;

const compareText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);
const compareNanos = (a: string, b: string): number => a.length - b.length || compareText(a, b);

/** Earlier first; of two that start together, the longer, which is likely the parent. */
export const compareSpans = (a: SpanHead, b: SpanHead): number =>
  compareNanos(a.start_time_unix_nano, b.start_time_unix_nano) ||
  compareNanos(b.end_time_unix_nano, a.end_time_unix_nano) ||
  compareText(a.span_id, b.span_id);

export const isUntimed = (span: Span): boolean => span.attributes['lockstep.untimed'] === true;

export function serviceOf(resource: Attributes | undefined): string | null {
  const name = resource?.['service.name'];
  return typeof name === 'string' ? name : null;
}

/** A trace is named after its earliest span that has no parent among those given. */
export function summarizeTrace(
  spans: SpanHead[],
  logs: LogRecord[],
): Omit<TraceRow, 'trace_id' | 'session_ids'> {
  const ids = new Set<string | null>(spans.map((span) => span.span_id));
  const root = spans.filter((span) => !ids.has(span.parent_span_id)).sort(compareSpans)[0] ?? spans[0];
  const times = spans.length
    ? spans.flatMap((span) => [span.start_time_unix_nano, span.end_time_unix_nano])
    : logs.map((log) => log.time_unix_nano);
  const known = times.filter((time) => time !== '0').sort(compareNanos);
  return {
    name: root?.name ?? (logs[0]?.event_name || 'logs'),
    service_name: serviceOf((root ?? logs[0])?.resource_attributes),
    start_time_unix_nano: known[0] ?? '0',
    end_time_unix_nano: known.at(-1) ?? '0',
    span_count: spans.length,
    error_count: spans.filter((span) => span.status_code === ERROR_STATUS).length,
  };
}
