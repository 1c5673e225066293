import type { SpanRole } from '../../../src/lib/protocol/telemetry.js';
import { findCalls, type TraceCalls } from './find-calls.js';
import { readLogs, type LinkedLog } from './logs.js';
import type { Reading } from './reading.js';
import { findScopes, type Scopes } from './scopes.js';
import { resolveSessions, sessionOfLog, type Agreement } from './session-ids.js';
import { joinStreams } from './streams.js';
import { buildTree, nodeOf, type Sealed, type TreeNode } from './tree.js';

/** The records of earlier segments, as far as the later ones depend on them. */
export interface Surroundings {
  /** The session that they name. */
  named?: Agreement;
  /** Those that are ancestors of later ones. */
  ancestors: { record: Reading; sealed: Sealed }[];
}

export interface Analysis {
  /** The session that the whole trace names. */
  named: Agreement;
  bySpanId: Map<string | null, TreeNode>;
  /** The spans, parents first, and then the logs that describe work. */
  nodes: TreeNode[];
  /** In the order of arrival. */
  logs: LinkedLog[];
  calls: TraceCalls;
  scopes: Scopes;
}

/** Links the records of a trace into a tree, and finds the sessions, model calls and agents in it. */
export function analyse(records: Reading[], owner: string | undefined, around?: Surroundings): Analysis {
  const bySpanId: Analysis['bySpanId'] = new Map();
  for (const { record, sealed } of around?.ancestors ?? [])
    bySpanId.set(record.spanId, nodeOf(record, sealed));
  const logRecords: Reading[] = [];
  for (const record of records) {
    if (record.spanId === null) logRecords.push(record);
    else bySpanId.set(record.spanId, nodeOf(record));
  }
  logRecords.sort((a, b) => a.order! - b.order!);

  const tree = buildTree(bySpanId);
  const named = resolveSessions(tree, logRecords, owner, around?.named);
  const logs = logRecords.map((record): LinkedLog => {
    const parent = bySpanId.get(record.parentId) ?? null;
    return { record, parent, sessionId: sessionOfLog(record, owner) ?? parent?.sessionId ?? named ?? null };
  });
  joinStreams(tree);
  const nodes = logs.length === 0 ? tree : [...tree, ...readLogs(logs, tree)];
  const calls = findCalls(nodes);
  return { named, bySpanId, nodes, logs, calls, scopes: findScopes(nodes, calls) };
}

export function roleOf(node: TreeNode, { scopes }: Analysis): SpanRole {
  const { kind } = node.parsed;
  if (kind === 'model' || kind === 'embedding') return 'model';
  if (kind === 'tool') return 'tool';
  return kind === 'agent' || scopes.of(node).invocation === node ? 'agent' : 'other';
}
