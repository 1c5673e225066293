import type { Attributes, Span } from '../../../src/lib/protocol/records.js';
import { asText, fillIn } from '../content/values.js';
import type { Reading } from '../dialects/dialect.js';
import { isContentEvent, readContentEvents } from '../dialects/genai-events.js';
import { readSpan, type DialectReading } from '../dialects/index.js';
import { compareText, compareTimes } from '../time.js';

/** A span, or a log that stands for a piece of work, with what the dialects made of it. */
export interface TraceNode {
  span: Span | null;
  parent: TraceNode | null;
  start: string;
  end: string;
  attributes: Attributes;
  dialect: string | null;
  reading: Reading;
  sessionId: string | null;
}

function errorOf({ status_code, status_message, attributes, events }: Span): string | undefined {
  const type = asText(attributes['error.type']);
  if (status_code !== 2 && type === undefined) return undefined;
  const exception = events.find((event) => event.name === 'exception')?.attributes['exception.message'];
  return (
    asText(status_message) ?? asText(exception) ?? asText(attributes['error.message']) ?? type ?? 'Failed'
  );
}

export function nodeOf(span: Span): TraceNode {
  let found: DialectReading | null = readSpan(span);
  const events = span.events.filter(isContentEvent);
  if (events.length > 0) {
    found ??= { dialect: 'genai', reading: { kind: 'chain' } };
    fillIn(found.reading, readContentEvents(events));
  }
  const reading = found?.reading ?? {};
  reading.error ??= errorOf(span);
  return {
    span,
    parent: null,
    start: span.start_time_unix_nano,
    end: span.end_time_unix_nano,
    attributes: span.attributes,
    dialect: found?.dialect ?? null,
    reading,
    sessionId: null,
  };
}

export const byTime = (a: TraceNode, b: TraceNode): number =>
  compareTimes(a.start, b.start) ||
  compareTimes(a.end, b.end) ||
  compareText(a.span?.span_id ?? '', b.span?.span_id ?? '');

/** Links nodes to their parents, and lists them parents first. An orphan is a root, as is one span of a cycle. */
export function arrange(nodes: TraceNode[], bySpanId: Map<string, TraceNode>): TraceNode[] {
  const ordered = new Set<TraceNode>();
  for (const node of nodes.toSorted(byTime)) {
    const ancestry = new Set<TraceNode>();
    for (let at: TraceNode | null = node; at && !ordered.has(at); at = at.parent) {
      ancestry.add(at);
      const parent: TraceNode | undefined = bySpanId.get(at.span?.parent_span_id ?? '');
      at.parent = parent && !ancestry.has(parent) ? parent : null;
    }
    for (const member of [...ancestry].reverse()) ordered.add(member);
  }
  return [...ordered];
}
