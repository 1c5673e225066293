import { sizeOf } from '../../large-values.js';
import { compareTimes } from '../../time.js';
import { CONTENT_FIELDS } from '../content.js';
import type { Reading } from '../reading.js';
import { byTime, parentsFirst, type TreeNode } from '../tree.js';
import { tiesOf } from './keys.js';

/** A record in its place in the trace. */
export interface Entry {
  record: Reading;
  /** Missing for a log that is no piece of work of its own. */
  node?: TreeNode;
  parent: TreeNode | null;
  sessionId: string | null;
}

/** A segment is full when it has this many records, or its readings have this size. */
export interface SegmentLimits {
  records: number;
  size: number;
}

export interface Cut {
  entries: Entry[];
  /** The spans of this segment and the earlier ones that the later ones lie in. Parents come first. */
  ancestors: TreeNode[];
}

const MAX_ANCESTORS = 200;
/** How many spans are kept among the ancestors only because they are still running. */
const MAX_RUNNING = 8;

/** Whether a node's place in time matters. A plain span, such as a database query, fits into any segment. */
export const isWork = (node: TreeNode | undefined): node is TreeNode =>
  node !== undefined && ((node.parsed.kind ?? 'other') !== 'other' || node.parsed.usage !== undefined);

function sizeOfReading({ parsed, event }: Reading, seen: Set<object>): number {
  return CONTENT_FIELDS.reduce((sum, field) => sum + sizeOf(parsed[field]?.views, seen), sizeOf(event));
}

/** For each span, the index of the last entry that lies in it. A sealed span has the index -1. */
function lastIndexBelow(sealed: TreeNode[], entries: Entry[]): Map<TreeNode, number> {
  const last = new Map<TreeNode, number>();
  const reach = (node: TreeNode | null | undefined, index: number) => {
    if (node && index > (last.get(node) ?? -2)) last.set(node, index);
  };
  for (let index = entries.length - 1; index >= 0; index--) {
    const { node, parent } = entries[index]!;
    reach(parent, Math.max(index, (node && last.get(node)) ?? index));
  }
  for (const node of sealed.toReversed()) reach(node.parent, last.get(node) ?? -1);
  return last;
}

/** For each entry, the index up to which it must not be cut off from later ones. */
function tiedUntil(
  entries: Entry[],
  lastBelow: Map<TreeNode, number>,
): { until: number[]; tied: Set<TreeNode | undefined> } {
  const groups = new Map<string, { members: number[]; isOffered?: true; isSought?: true }>();
  entries.forEach(({ record }, index) => {
    const { offers, seeks } = tiesOf(record);
    for (const key of [...offers, ...seeks]) {
      const group = groups.get(key) ?? { members: [] };
      groups.set(key, group);
      group.members.push(index);
      if (offers.includes(key)) group.isOffered = true;
      if (seeks.includes(key)) group.isSought = true;
    }
  });
  const until: number[] = [];
  const tied = new Set<TreeNode | undefined>();
  for (const { members, isOffered, isSought } of groups.values()) {
    if (!isOffered || !isSought) continue;
    const first = members[0]!;
    for (const index of members) {
      const { node } = entries[index]!;
      tied.add(node);
      // An ancestor is read again without its ties, so a tied span cannot be one.
      until[first] = Math.max(until[first] ?? 0, index, (node && lastBelow.get(node)) ?? 0);
    }
  }
  return { until, tied };
}

/** Keeps the outermost spans that outlast the last entry, since more of their children will probably come. */
function keepRunning(
  spans: TreeNode[],
  entries: Entry[],
  lastBelow: Map<TreeNode, number>,
  tied: Set<TreeNode | undefined>,
) {
  const now = entries.at(-1)?.record.start ?? '0';
  const running = new Set<TreeNode | null>([null]);
  for (const node of spans) {
    if (running.size > MAX_RUNNING) return;
    if (!running.has(node.parent) || tied.has(node) || compareTimes(node.end, now) <= 0) continue;
    running.add(node);
    lastBelow.set(node, Infinity);
  }
}

/**
 * Divides entries into segments. A cut leaves every parent before its children and all work in the order of time, and
 * it never separates tied records. `sealed` are the ancestors from earlier segments, parents first.
 */
export function cutEntries(unordered: Entry[], sealed: TreeNode[], limits: SegmentLimits): Cut[] {
  const entryOf = new Map<TreeNode | null | undefined, Entry>(unordered.map((entry) => [entry.node, entry]));
  const entries = parentsFirst(
    unordered.toSorted((a, b) => byTime(a.node ?? a.record, b.node ?? b.record)),
    ({ parent }) => entryOf.get(parent),
  );
  const lastBelow = lastIndexBelow(sealed, entries);
  const { until, tied } = tiedUntil(entries, lastBelow);
  const spans = entries.flatMap(({ node }) => (node && node.spanId !== null ? node : []));
  keepRunning([...sealed, ...spans], entries, lastBelow, tied);

  const nextWork: (string | undefined)[] = new Array<undefined>(entries.length + 1).fill(undefined);
  for (let index = entries.length - 1; index >= 0; index--) {
    const [{ node }, next] = [entries[index]!, nextWork[index + 1]];
    nextWork[index] = isWork(node) && (!next || compareTimes(node.start, next) < 0) ? node.start : next;
  }

  const cuts: Cut[] = [];
  let ancestors = [...sealed];
  let [from, size, reach, seen] = [0, 0, 0, new Set<object>()];
  let lastWork: string | undefined;
  const closing = new Map<number, number>();
  let open = 0;
  const count = (node: TreeNode, index: number) => {
    const last = lastBelow.get(node) ?? index;
    if (last <= index) return false;
    closing.set(last, (closing.get(last) ?? 0) + 1);
    open += 1;
    return true;
  };
  for (const node of sealed) count(node, -1);

  entries.forEach(({ record, node }, index) => {
    open -= closing.get(index) ?? 0;
    if (node && count(node, index)) ancestors.push(node);
    if (isWork(node) && (!lastWork || compareTimes(node.start, lastWork) > 0)) lastWork = node.start;
    size += sizeOfReading(record, seen);
    reach = Math.max(reach, until[index] ?? 0);
    const next = nextWork[index + 1];
    const isFull = index + 1 - from >= limits.records || size >= limits.size;
    const isInOrder = !lastWork || !next || compareTimes(lastWork, next) < 0;
    if (index + 1 < entries.length && !(isFull && isInOrder && reach <= index && open <= MAX_ANCESTORS))
      return;
    ancestors = ancestors.filter((ancestor) => (lastBelow.get(ancestor) ?? -1) > index);
    cuts.push({ entries: entries.slice(from, index + 1), ancestors: [...ancestors] });
    [from, size, seen] = [index + 1, 0, new Set()];
  });
  return cuts;
}
