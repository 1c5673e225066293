import { fillMissing } from '../content/values.js';
import { mergeContentEvents } from '../dialects/genai-events.js';
import { compareTimes, msBefore } from '../time.js';
import { contentOf } from './content.js';
import type { Fields, Reading } from './reading.js';
import { nodeOf, type TreeNode } from './tree.js';

export interface LinkedLog {
  record: Reading;
  sessionId: string | null;
  /** The span that the log was written in, if that span has arrived. */
  parent: TreeNode | null;
}

const readContent = (logs: LinkedLog[]): Fields =>
  mergeContentEvents(
    logs.map(({ record }) => ({ ...record.event, parsed: record.parsed })),
    contentOf,
  );

const nodeOfLog = ({ record, sessionId, parent }: LinkedLog, dialect: string, parsed: Fields): TreeNode => ({
  ...nodeOf(record),
  start: msBefore(record.end, parsed.durationMs ?? 0),
  parent,
  dialect,
  parsed,
  sessionId,
});

/**
 * Groups logs that no model span owns into exchanges. An exchange ends with its answer, or when a user
 * message with a later time follows.
 */
function splitExchanges(logs: LinkedLog[]): LinkedLog[][] {
  const exchanges: LinkedLog[][] = [];
  let askedAt: string | null = null;
  let isAnswered = true;
  for (const linked of logs) {
    const { end: time, event } = linked.record;
    const { input, output } = readContent([linked]);
    const isQuestion = input !== undefined && !event?.isOfOtherRole;
    const isLater = isQuestion && askedAt !== null && askedAt !== time;
    if (isAnswered || isLater) {
      exchanges.push([]);
      askedAt = null;
    }
    exchanges.at(-1)?.push(linked);
    if (isQuestion) askedAt = time;
    isAnswered = output !== undefined;
  }
  return exchanges;
}

function unownedNodes(logs: LinkedLog[]): TreeNode[] {
  return splitExchanges(logs).flatMap((exchange) => {
    const [first] = exchange;
    const parsed = readContent(exchange);
    if (!first || (parsed.input ?? parsed.output ?? parsed.usage) === undefined) return [];
    if (parsed.kind !== 'tool') parsed.kind = parsed.usage ? 'model' : 'prompt';
    return [nodeOfLog(first, 'genai', parsed)];
  });
}

/**
 * Adds each `content` log to the call that it names, was written in or follows. An answer whose call has not arrived
 * stands for itself.
 */
function attachContent(nodes: TreeNode[], spans: TreeNode[]): TreeNode[] {
  if (!nodes.some(({ parsed }) => parsed.kind === 'content')) return nodes;
  const calls = [...spans, ...nodes].filter(({ parsed }) => parsed.kind === 'model' && parsed.requestId);
  const byRequest = new Map(calls.map((call) => [call.parsed.requestId, call]));
  let latest: TreeNode | undefined;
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
export function readLogs(logs: LinkedLog[], spans: TreeNode[]): TreeNode[] {
  const nodes: TreeNode[] = [];
  const groups = new Map<string, LinkedLog[]>();
  for (const linked of logs.toSorted((a, b) => compareTimes(a.record.end, b.record.end))) {
    const { dialect, parsed, event, parentId } = linked.record;
    if (dialect !== null) nodes.push(nodeOfLog(linked, dialect, { ...parsed }));
    if (!event) continue;
    const key = `${parentId} ${linked.sessionId}`;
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
