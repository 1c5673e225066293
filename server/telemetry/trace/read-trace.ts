import type { Message } from '../../../src/lib/protocol/conversation.js';
import type { Batch, LogRecord, Span } from '../../../src/lib/protocol/records.js';
import type { SpanRole } from '../../../src/lib/protocol/telemetry.js';
import { readResponse } from '../content/request-response.js';
import { fillMissing, parseIfJson } from '../content/values.js';
import { isContentEvent, readContentEvents } from '../dialects/genai-events.js';
import type { Fragment } from '../fragment.js';
import { buildFragment, type SessionRecords } from './build-fragment.js';
import { findCalls, type TraceCalls } from './find-calls.js';
import { contentEventOf, readLogs, type LinkedLog } from './logs.js';
import { readTool, requestOf, setupOf } from './read-steps.js';
import { findScopes, type Scope } from './scopes.js';
import { resolveSessions, sessionNamedBy, type ReadOptions } from './session-ids.js';
import { joinStreams } from './streams.js';
import { buildTree, byTime, nodeOf, type TraceNode } from './tree.js';

/** `spans` and `logs` are in the same order as the records that were read. */
export interface ParsedTrace {
  spans: { role: SpanRole; sessionId: string | null }[];
  logs: { sessionId: string | null }[];
  fragments: Fragment[];
}

function roleOf(node: TraceNode, scope: Scope): SpanRole {
  const { kind } = node.parsed;
  if (kind === 'model' || kind === 'embedding') return 'model';
  if (kind === 'tool') return 'tool';
  return kind === 'agent' || scope.invocation === node ? 'agent' : 'other';
}

function groupBySession(nodes: TraceNode[], logs: LinkedLog[]): SessionRecords[] {
  const groups = new Map<string | null, SessionRecords>();
  const groupOf = (sessionId: string | null, resource: SessionRecords['resource']) => {
    const group = groups.get(sessionId) ?? { sessionId, nodes: [], logTimes: [], resource };
    groups.set(sessionId, group);
    return group;
  };
  for (const { log, sessionId } of logs)
    groupOf(sessionId, log.resource_attributes).logTimes.push(log.time_unix_nano);
  for (const node of nodes.toSorted(byTime)) groupOf(node.sessionId, {}).nodes.push(node);
  return [...groups.values()];
}

interface AnalysedTrace {
  /** `spanNodes` and `linkedLogs` are in the same order as the records. */
  spanNodes: TraceNode[];
  linkedLogs: LinkedLog[];
  nodes: TraceNode[];
  calls: TraceCalls;
}

/** Links the records of a trace into a tree, and finds the model calls in it. */
export function analyseTrace({ spans, logs }: Batch, options: ReadOptions): AnalysedTrace {
  const spanNodes = spans.map(nodeOf);
  const bySpanId = new Map(spanNodes.map((node) => [node.span?.span_id ?? '', node]));
  const tree = buildTree(spanNodes, bySpanId);
  const onlySession = resolveSessions(tree, logs, options);
  const linkedLogs = logs.map((log): LinkedLog => {
    const parent = bySpanId.get(log.span_id ?? '') ?? null;
    return { log, parent, sessionId: sessionNamedBy(log, options) ?? parent?.sessionId ?? onlySession };
  });

  joinStreams(tree);
  const nodes = [...tree, ...readLogs(linkedLogs, tree)];
  return { spanNodes, linkedLogs, nodes, calls: findCalls(nodes) };
}

/** Reads all the records of one trace: its spans in any order, and its logs in the order they arrived. */
export function readTrace(traceId: string, records: Batch, options: ReadOptions = {}): ParsedTrace {
  const { spanNodes, linkedLogs, nodes, calls } = analyseTrace(records, options);
  const scopes = findScopes(nodes, calls);
  const scopeOf = (node: TraceNode) => scopes.get(node) ?? {};
  return {
    spans: spanNodes.map((node) => ({ role: roleOf(node, scopeOf(node)), sessionId: node.sessionId })),
    logs: linkedLogs.map(({ sessionId }) => ({ sessionId })),
    fragments: groupBySession(nodes, linkedLogs).flatMap(
      (sessionRecords) => buildFragment({ traceId, calls, scopeOf }, sessionRecords) ?? [],
    ),
  };
}

/** The whole input and output of one span, as messages. */
export function spanMessages(span: Span, logs: LogRecord[]): { input: Message[]; output: Message[] } {
  const node = nodeOf(span);
  const parsed = fillMissing(node.parsed, readContentEvents(logs.map(contentEventOf).filter(isContentEvent)));
  if (parsed.kind === 'tool') {
    const { id = null, name, input = null, output, error } = readTool(node, {});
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
  const request = requestOf(parsed, true);
  const { systemPrompt } = setupOf(parsed, request);
  const system: Message[] =
    systemPrompt && request.messages[0]?.role !== 'system'
      ? [{ role: 'system', parts: [{ type: 'text', text: systemPrompt }] }]
      : [];
  const history = request.messages.map(({ role, parts }) => ({ role, parts }));
  return { input: [...system, ...history], output: readResponse(parsed.output).messages };
}
