import type { Attributes, Span } from '../../../src/lib/protocol/records.js';
import type { ParsedRecord } from '../dialects/dialect.js';
import { compareText, compareTimes } from '../time.js';
import type { CallSummary } from './find-calls.js';
import type { Fields, Reading } from './reading.js';
import type { Agreement } from './session-ids.js';

/** Where a node stands in the order of time. */
export interface Position {
  spanId: string | null;
  start: string;
  end: string;
}

/** What the records of earlier segments, which are not read again, add up to below a span. */
export interface Sealed {
  namedByLogs?: Agreement;
  namedBelow?: Agreement;
  calls?: CallSummary<Position>;
  /** When the span, if it is an agent or a tool, last began a model call. */
  lastCall?: string;
  /** How many calls in the span had a new question. */
  questions?: number;
  /** If the span is an invocation: whether it has a step, a call with a question, and a last call with a reply. */
  hasSteps?: boolean;
  hasQuestion?: boolean;
  hasAnswer?: boolean;
}

/** A span, or a log that describes a piece of work, in its place in a trace. */
export interface TreeNode extends Position {
  record: Reading;
  parent: TreeNode | null;
  dialect: string | null;
  /** The record's fields, with what it inherits. */
  parsed: Fields;
  sessionId: string | null;
  /** The session that the span or an ancestor names. */
  namedSession: string | undefined;
  /** In a trace with several sessions: the one that is named below the span. */
  namedBelow: Agreement;
  sealed: Sealed;
}

/** A node with its whole record, for the code that recovers requests. */
export interface TraceNode extends Pick<TreeNode, 'start' | 'end' | 'dialect' | 'sessionId'> {
  span: Span | null;
  parent: TraceNode | null;
  attributes: Attributes;
  parsed: ParsedRecord;
}

export const nodeOf = (record: Reading, sealed?: Sealed): TreeNode => ({
  spanId: record.spanId,
  start: record.start,
  end: record.end,
  record,
  parent: null,
  dialect: record.dialect,
  parsed: { ...record.parsed },
  sessionId: null,
  namedSession: undefined,
  namedBelow: undefined,
  sealed: { ...sealed },
});

export const positionOf = ({ spanId, start, end }: Position): Position => ({ spanId, start, end });

export const byTime = (a: Position, b: Position): number =>
  compareTimes(a.start, b.start) || compareTimes(a.end, b.end) || compareText(a.spanId ?? '', b.spanId ?? '');

/** Keeps the order of `items`, but moves each ancestor before the first of its descendants. */
export function parentsFirst<T>(items: T[], parentOf: (item: T) => T | null | undefined): T[] {
  const ordered = new Set<T>();
  for (const item of items) {
    const ancestry: T[] = [];
    for (let at: T | null | undefined = item; at && !ordered.has(at); at = parentOf(at)) ancestry.push(at);
    while (ancestry.length > 0) ordered.add(ancestry.pop()!);
  }
  return [...ordered];
}

/** Makes a root of the earliest span of each cycle. */
function breakCycles(nodes: TreeNode[]): void {
  const reachedFrom = new Map<TreeNode, TreeNode>();
  for (const node of nodes) {
    let at: TreeNode | null = node;
    for (; at && !reachedFrom.has(at); at = at.parent) reachedFrom.set(at, node);
    if (!at || reachedFrom.get(at) !== node || !at.parent) continue;
    let first = at;
    for (let next: TreeNode = at.parent; next !== at; next = next.parent!)
      if (byTime(next, first) < 0) first = next;
    first.parent = null;
  }
}

/** Links spans to their parents, and lists them parents first. An orphan becomes a root. */
export function buildTree(bySpanId: Map<string | null, TreeNode>): TreeNode[] {
  const nodes = [...bySpanId.values()].sort(byTime);
  for (const node of nodes) node.parent = bySpanId.get(node.record.parentId) ?? null;
  breakCycles(nodes);
  return parentsFirst(nodes, (node) => node.parent);
}
