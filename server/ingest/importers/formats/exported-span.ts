import type { JsonObject } from '../../../../src/lib/protocol/json.js';
import type { Span } from '../../../../src/lib/protocol/records.js';
import { IMPORTED_VERSION } from '../../../store/imported.js';
import { blankSpan, quote } from '../../otlp/decode/collector.js';
import type { Reading } from '../reading.js';
import { toAttributes, type Value } from './fields.js';

const STATUS_ERROR = 2;

interface Exported extends Partial<Omit<Span, 'attributes'>> {
  start: bigint;
  end: bigint | undefined;
  error?: string;
  attributes: Record<string, Value>;
  resource?: JsonObject;
}

/** A span that is rebuilt from what a tool exported. Without an end it is marked as having no duration. */
export function exportedSpan(
  tool: string,
  { start, end, error, attributes, resource = {}, ...fields }: Exported,
): Span {
  const isTimed = end !== undefined && end > start;
  const scope = { name: tool + IMPORTED_VERSION.exportSuffix, version: '' };
  return {
    ...blankSpan({ resource_attributes: toAttributes(resource), scope }),
    ...(error !== undefined && { status_code: STATUS_ERROR, status_message: error }),
    ...fields,
    start_time_unix_nano: String(start),
    end_time_unix_nano: String(isTimed ? end : start),
    attributes: toAttributes({ ...attributes, ...(end === undefined && { 'lockstep.untimed': true }) }),
  };
}

/** Adds the span that `convert` gives, or reports why it gives none. */
export function addSpan(reading: Reading, name: string, convert: () => Span): Span | undefined {
  try {
    const span = convert();
    reading.out.addSpan(span);
    return span.trace_id && span.span_id ? span : undefined;
  } catch (error) {
    reading.out.reject(quote(name), error);
    return undefined;
  }
}
