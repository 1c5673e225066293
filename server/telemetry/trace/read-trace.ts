import type { Message } from '../../../src/lib/protocol/conversation.js';
import type { Batch, LogRecord, Span } from '../../../src/lib/protocol/records.js';
import type { SpanRole } from '../../../src/lib/protocol/telemetry.js';
import { readResponse } from '../content/request-response.js';
import { fillMissing, parseIfJson } from '../content/values.js';
import type { ParsedRecord } from '../dialects/dialect.js';
import { isContentEvent, readContentEvents } from '../dialects/genai-events.js';
import { joinFragment, type Fragment } from '../fragment.js';
import { analyse } from './analyse.js';
import { CONTENT_FIELDS, contentOf, ContentReader } from './content.js';
import { readTool } from './read-steps.js';
import { contentEventOf, readingOfLog, readingOfSpan, type Fields, type Reading } from './reading.js';
import { readSegments } from './segments/read-segments.js';
import type { ReadOptions } from './session-ids.js';
import { nodeOf, type TraceNode, type TreeNode } from './tree.js';
import { requestOf, systemPromptIn, viewSystem } from './views.js';

/** `spans` and `logs` are in the same order as the records that were read. */
export interface ParsedTrace {
  spans: { role: SpanRole; sessionId: string | null }[];
  logs: { sessionId: string | null }[];
  fragments: Fragment[];
}

const readingsOf = ({ spans, logs }: Batch, options: ReadOptions): Reading[] => [
  ...spans.map((span) => readingOfSpan(span, options)),
  ...logs.map((log, order) => readingOfLog(log, order, options)),
];

/**
 * Reads all the records of one trace at once: its spans in any order, and its logs in the order they arrived. The
 * store reads them as they arrive, and must end with the same.
 */
export function readTrace(traceId: string, records: Batch, options: ReadOptions = {}): ParsedTrace {
  const readings = readingsOf(records, options);
  const read = readSegments(null, readings, { traceId, owner: options.owner, reader: new ContentReader() });
  const segment = read.segments[0]!;
  const places = new Map(segment.records.map(({ record, role, sessionId }) => [record, { role, sessionId }]));
  const placed = readings.map((record) => places.get(record) ?? { role: 'other' as const, sessionId: null });
  return {
    spans: placed.slice(0, records.spans.length),
    logs: placed.slice(records.spans.length).map(({ sessionId }) => ({ sessionId })),
    fragments: Array.from(read.heads, ([sessionId, head]) =>
      joinFragment(head, [segment.steps.get(sessionId)!]),
    ),
  };
}

function withValues(fields: Fields): ParsedRecord {
  const parsed = { ...fields } as ParsedRecord;
  for (const field of CONTENT_FIELDS) if (fields[field]) parsed[field] = fields[field].value;
  return parsed;
}

/** Finds the model calls of a trace, each with its whole record and those of the spans around it. */
export function analyseTrace(records: Batch, options: ReadOptions): { calls: { nodes: TraceNode[] } } {
  const readings = readingsOf(records, options);
  const all = [...records.spans, ...records.logs];
  const recordOf = new Map(readings.map((reading, index) => [reading, all[index]!]));
  const { nodes, calls } = analyse(readings, options.owner);
  const whole = new Map<TreeNode | null, TraceNode>();
  for (const node of nodes) {
    const { start, end, dialect, sessionId } = node;
    const record = recordOf.get(node.record)!;
    whole.set(node, {
      start,
      end,
      dialect,
      sessionId,
      span: 'parent_span_id' in record ? record : null,
      parent: whole.get(node.parent) ?? null,
      attributes: record.attributes,
      parsed: withValues(node.parsed),
    });
  }
  return { calls: { nodes: Array.from(calls.nodes, (node) => whole.get(node)!) } };
}

/** The whole input and output of one span, as messages. */
export function spanMessages(span: Span, logs: LogRecord[]): { input: Message[]; output: Message[] } {
  const node = nodeOf(readingOfSpan(span, {}));
  const events = logs.map(contentEventOf).filter(isContentEvent);
  const parsed = fillMissing(withValues(node.parsed), readContentEvents(events));
  if (parsed.kind === 'tool') {
    node.parsed = { ...(parsed as Fields), input: contentOf(parsed.input), output: contentOf(parsed.output) };
    const { id = null, name, input = null, output, error } = readTool(node, {}, new ContentReader());
    const result = {
      type: 'tool_result',
      id,
      name,
      output: parseIfJson(output) ?? error ?? null,
      isError: !!error,
    } as const;
    return {
      input: [{ role: 'assistant', parts: [{ type: 'tool_call', id, name, input }] }],
      output: result.output === null ? [] : [{ role: 'tool', parts: [result] }],
    };
  }
  const request = requestOf(parsed.input, parsed.cleanedBy, true);
  const systemPrompt = systemPromptIn(request) ?? viewSystem(parsed.system).systemPrompt;
  const system: Message[] =
    systemPrompt && request.messages[0]?.role !== 'system'
      ? [{ role: 'system', parts: [{ type: 'text', text: systemPrompt }] }]
      : [];
  const history = request.messages.map(({ role, parts }) => ({ role, parts }));
  return { input: [...system, ...history], output: readResponse(parsed.output).messages };
}
