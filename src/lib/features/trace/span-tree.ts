import { knownDuration, MAX_DURATION_MS } from '../../domain/clock.js';
import type { TraceOutline } from '../../protocol/telemetry.js';
import { msBetween } from '../../ui/format.js';

export type OutlineSpan = TraceOutline['spans'][number];

/** A span in a depth-first list. Its descendants are the deeper nodes that directly follow it. */
export interface SpanNode {
  span: OutlineSpan;
  depth: number;
  /** Relative to the start of the trace's first span. */
  startMs: number;
  /** The length of its bar. It is a measurement only if `isTimed`. */
  durationMs: number;
  isTimed: boolean;
  /** It started months away from most of the trace, so it is drawn at the trace's start. */
  hasWrongClock: boolean;
  /** Why the span is shown as a root although it names a parent. */
  detached: 'orphan' | 'cycle' | null;
}

export interface Row {
  node: SpanNode;
  /** Counts only the ancestors that are shown. */
  depth: number;
  parentId: string | null;
  hasChildren: boolean;
}

const STATUS_ERROR = 2;

export const isFailed = (span: Pick<OutlineSpan, 'status_code'>): boolean =>
  span.status_code === STATUS_ERROR;

/** The span's tool, model or agent, unless its name already says so. */
export const labelOf = ({ name, label }: OutlineSpan): string | null =>
  label && !name.includes(label) ? label : null;

/** Lists every span exactly once, even if parent links are broken. It is iterative, so it handles any depth. */
export function flatten(spans: OutlineSpan[]): SpanNode[] {
  if (spans.length === 0) return [];
  const starts = spans.map((span) => span.start_time_unix_nano).sort((a, b) => Number(a) - Number(b));
  const median = starts[starts.length >> 1]!;
  const nodes = spans
    .map((span): SpanNode => {
      const startMs = msBetween(median, span.start_time_unix_nano);
      const durationMs = knownDuration(msBetween(span.start_time_unix_nano, span.end_time_unix_nano));
      return {
        span,
        depth: 0,
        startMs,
        durationMs: durationMs ?? 0,
        isTimed: durationMs !== null && !span.untimed,
        hasWrongClock: Math.abs(startMs) > MAX_DURATION_MS,
        detached: null,
      };
    })
    .sort((a, b) => a.startMs - b.startMs || b.durationMs - a.durationMs);
  const earliest = nodes.find((node) => !node.hasWrongClock)!.startMs;
  for (const node of nodes) node.startMs = node.hasWrongClock ? 0 : node.startMs - earliest;

  const byId = new Map(nodes.map((node) => [node.span.span_id, node]));
  const parentOf = ({ span }: SpanNode) => (span.parent_span_id ? byId.get(span.parent_span_id) : undefined);
  const children = new Map(nodes.map((node) => [node, [] as SpanNode[]]));
  for (const node of nodes) children.get(parentOf(node)!)?.push(node);

  const ordered = new Set<SpanNode>();
  function descend(root: SpanNode) {
    const pending = [root];
    for (let node = pending.pop(); node; node = pending.pop()) {
      ordered.add(node);
      for (const child of children.get(node)!.toReversed()) {
        if (child === root) continue;
        child.depth = node.depth + 1;
        pending.push(child);
      }
    }
  }

  for (const node of nodes) {
    if (parentOf(node)) continue;
    if (node.span.parent_span_id) node.detached = 'orphan';
    descend(node);
  }
  // A span that no root reaches is in a cycle or descends from one. Follow its parents to find the cycle, and
  // cut there.
  for (let node of nodes) {
    if (ordered.has(node)) continue;
    for (const climbed = new Set<SpanNode>(); !climbed.has(node); node = parentOf(node)!) climbed.add(node);
    node.detached = 'cycle';
    descend(node);
  }
  return [...ordered];
}

/** The nodes that `keep` accepts, each under its nearest kept ancestor. */
export function filterRows(nodes: SpanNode[], keep: (node: SpanNode) => boolean): Row[] {
  const rows: Row[] = [];
  const ancestors: Row[] = [];
  for (const node of nodes) {
    while (ancestors.length > 0 && ancestors.at(-1)!.node.depth >= node.depth) ancestors.pop();
    if (!keep(node)) continue;
    const parent = ancestors.at(-1);
    if (parent) parent.hasChildren = true;
    const row = {
      node,
      depth: ancestors.length,
      parentId: parent?.node.span.span_id ?? null,
      hasChildren: false,
    };
    rows.push(row);
    ancestors.push(row);
  }
  return rows;
}

/** Leaves out what is beneath a collapsed row. */
export function collapseRows(rows: Row[], collapsed: ReadonlySet<string>): Row[] {
  let hiddenBelow = Infinity;
  return rows.filter((row) => {
    if (row.depth > hiddenBelow) return false;
    hiddenBelow = collapsed.has(row.node.span.span_id) ? row.depth : Infinity;
    return true;
  });
}

/**
 * Finds the framework spans, which are hidden by default. Roots and failed spans are never hidden, and
 * nothing is if the trace has no other kind of span.
 */
export function frameworkSpansIn(nodes: SpanNode[]): Set<SpanNode> {
  if (nodes.every(({ span }) => span.role === 'other')) return new Set();
  return new Set(nodes.filter(({ span, depth }) => span.role === 'other' && depth > 0 && !isFailed(span)));
}

/** The ids of the rows above `spanId`, nearest first. */
export function ancestorsOf(rows: Row[], spanId: string): string[] {
  const ancestors: string[] = [];
  let wanted: string | null = spanId;
  for (const row of rows.toReversed()) {
    if (row.node.span.span_id !== wanted) continue;
    wanted = row.parentId;
    if (wanted) ancestors.push(wanted);
  }
  return ancestors;
}
