import type { Ranked } from '../deployment.js';
import type { FragmentHead } from '../fragment.js';
import { compareTimes, earliestPlausible } from '../time.js';
import type { Origin, Reading } from './reading.js';
import { byTime, positionOf, type Position, type TreeNode } from './tree.js';

/** The best value so far: the one of the lowest rank, and among those the earliest. */
interface Best<Value> {
  rank: number;
  at: Position;
  value: Value;
}

/** What a session's records in one trace say of the session. They can be added in any order. */
export interface HeadState {
  start?: string;
  end?: string;
  /** The resource of the first call, or else of the first node. Null if that is a log. */
  origin?: Best<Origin | null>;
  firstLog?: { order: number; origin: Origin };
  userId?: Best<string>;
  environment?: Best<string>;
  release?: Best<string>;
  dialects: string[];
}

function better<Value>(best: Best<Value> | undefined, at: Position, rank: number, value: Value): Best<Value> {
  return best && (best.rank - rank || byTime(best.at, at)) <= 0 ? best : { rank, at: positionOf(at), value };
}

function addTimes(head: HeadState, { start, end }: Position) {
  if (start !== head.start) head.start = head.start ? earliestPlausible([head.start, start]) : start;
  if (!head.end || compareTimes(end, head.end) > 0) head.end = end;
}

export function addNodeToHead(head: HeadState, node: TreeNode, isCall: boolean): void {
  const { origin, userId, environment, release } = node.record;
  addTimes(head, node);
  head.origin = better(head.origin, node, isCall ? 0 : 1, node.spanId === null ? null : origin);
  if (userId !== undefined) head.userId = better(head.userId, node, 0, userId);
  if (environment) head.environment = better(head.environment, node, environment.rank, environment.value);
  if (release) head.release = better(head.release, node, release.rank, release.value);
  if (node.dialect !== null && !head.dialects.includes(node.dialect))
    head.dialects = [...head.dialects, node.dialect].sort();
}

export function addLogToHead(head: HeadState, log: Reading): void {
  const { order = 0, origin } = log;
  addTimes(head, log);
  if (order < (head.firstLog?.order ?? Infinity)) head.firstLog = { order, origin };
}

/** A record's value wins over its resource's, unless the resource has a better key. */
const choose = (own: Ranked | undefined, resource: Ranked | undefined) =>
  (own && own.rank <= (resource?.rank ?? Infinity) ? own : resource)?.value;

export function headOf(
  head: HeadState,
  traceId: string,
  sessionId: string | null,
): Omit<FragmentHead, 'link'> {
  const origin = head.origin?.value ?? head.firstLog?.origin;
  return {
    traceId,
    sessionId,
    startTimeUnixNano: head.start ?? '0',
    endTimeUnixNano: head.end ?? '0',
    service: origin?.service || null,
    userId: head.userId?.value ?? null,
    environment: choose(head.environment, origin?.environment),
    release: choose(head.release, origin?.release),
    dialects: head.dialects,
  };
}
