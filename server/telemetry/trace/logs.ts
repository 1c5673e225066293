import type { LogRecord } from '../../../src/lib/protocol/records.js';
import { fillMissing } from '../content/values.js';
import { eventName } from '../dialects/dialect.js';
import { isContentEvent, readContentEvents, type ContentEvent } from '../dialects/genai-events.js';
import { readEvent, type DialectMatch } from '../dialects/index.js';
import { compareTimes, msBefore } from '../time.js';
import type { TraceNode } from './tree.js';

export interface LinkedLog {
  log: LogRecord;
  sessionId: string | null;
  /** The span that the log was written in, if that span has arrived. */
  parent: TraceNode | null;
}

export const contentEventOf = (log: LogRecord): ContentEvent => ({
  name: eventName(log),
  body: log.body,
  attributes: log.attributes,
});

const readContent = (logs: LinkedLog[]) => readContentEvents(logs.map(({ log }) => contentEventOf(log)));

function nodeOf({ log, sessionId, parent }: LinkedLog, { dialect, parsed }: DialectMatch): TraceNode {
  const end = log.time_unix_nano;
  const start = msBefore(end, parsed.durationMs ?? 0);
  return { span: null, parent, start, end, attributes: log.attributes, dialect, parsed, sessionId };
}

/**
 * Groups logs that no model span owns into exchanges. An exchange ends with its answer, or when a user
 * message with a later time follows.
 */
function splitExchanges(logs: LinkedLog[]): LinkedLog[][] {
  const exchanges: LinkedLog[][] = [];
  let askedAt: string | null = null;
  let isAnswered = true;
  for (const linked of logs) {
    const { log } = linked;
    const { input, output } = readContent([linked]);
    const isQuestion = input !== undefined && !/\.(?:system|assistant|tool)\.message$/.test(eventName(log));
    const isLater = isQuestion && askedAt !== null && askedAt !== log.time_unix_nano;
    if (isAnswered || isLater) {
      exchanges.push([]);
      askedAt = null;
    }
    exchanges.at(-1)?.push(linked);
    if (isQuestion) askedAt = log.time_unix_nano;
    isAnswered = output !== undefined;
  }
  return exchanges;
}

function unownedNodes(logs: LinkedLog[]): TraceNode[] {
  return splitExchanges(logs).flatMap((exchange) => {
    const [first] = exchange;
    const parsed = readContent(exchange);
    if (!first || (parsed.input ?? parsed.output ?? parsed.usage) === undefined) return [];
    if (parsed.kind !== 'tool') parsed.kind = parsed.usage ? 'model' : 'prompt';
    return [nodeOf(first, { dialect: 'genai', parsed })];
  });
}

/**
 * Adds each `content` log to the call that it names, was written in or follows. An answer whose call has not arrived
 * stands for itself.
 */
function attachContent(nodes: TraceNode[], spans: TraceNode[]): TraceNode[] {
  if (!nodes.some(({ parsed }) => parsed.kind === 'content')) return nodes;
  const calls = [...spans, ...nodes].filter(({ parsed }) => parsed.kind === 'model' && parsed.requestId);
  const byRequest = new Map(calls.map((call) => [call.parsed.requestId, call]));
  let latest: TraceNode | undefined;
  return nodes.filter((node) => {
    const { parsed, parent, dialect } = node;
    if (parsed.kind === 'model') latest = node;
    if (parsed.kind !== 'content') return true;
    const call = parsed.requestId
      ? byRequest.get(parsed.requestId)
      : [parent, latest].find((call) => call?.parsed.kind === 'model' && call.dialect === dialect);
    if (call) fillMissing(call.parsed, parsed);
    else parsed.kind = 'prompt';
    return !call && parsed.output !== undefined;
  });
}

/**
 * Merges content logs into their model spans, and returns new nodes for the other logs that describe work.
 */
export function readLogs(logs: LinkedLog[], spans: TraceNode[]): TraceNode[] {
  const nodes: TraceNode[] = [];
  const groups = new Map<string, LinkedLog[]>();
  for (const linked of logs.toSorted((a, b) => compareTimes(a.log.time_unix_nano, b.log.time_unix_nano))) {
    const event = readEvent(linked.log);
    if (event) nodes.push(nodeOf(linked, event));
    if (event || !isContentEvent(contentEventOf(linked.log))) continue;
    const key = `${linked.log.span_id} ${linked.sessionId}`;
    const group = groups.get(key) ?? [];
    groups.set(key, group);
    group.push(linked);
  }

  const unowned: LinkedLog[][] = [];
  for (const group of groups.values()) {
    const owner = group[0]?.parent;
    const isOwned = owner?.parsed.kind === 'model' && owner.sessionId === group[0]?.sessionId;
    if (isOwned) fillMissing(owner.parsed, readContent(group));
    else unowned.push(group);
  }
  return [...attachContent(nodes, spans), ...unowned.flatMap(unownedNodes)];
}
