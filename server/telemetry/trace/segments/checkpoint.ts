import { stringifyJson } from '../../../../src/lib/domain/json.js';
import { fingerprint } from '../../fingerprint.js';
import { compareTimes } from '../../time.js';
import type { Surroundings } from '../analyse.js';
import { readOpeningOf, type FragmentState, type TraceContext } from '../build-fragment.js';
import type { CallsBelow } from '../find-calls.js';
import type { Agreement } from '../session-ids.js';
import type { Summary } from '../summary.js';
import type { TreeNode } from '../tree.js';

/** All that a segment and those after it need of the segments before, which are then called sealed. */
export interface Checkpoint extends Surroundings {
  /** The latest start of any sealed work. Later segments hold only work that starts after it. */
  until: string | null;
  summary: Summary;
  isFromReplayProgram: boolean;
  /** Some sealed record without a session id is an opening. */
  hasOpening: boolean;
  /** The sessions that may go on. The others are found by their keys. */
  fragments: FragmentState[];
  /** What the sealed records took from the rest of the trace. They stand only while this stays the same. */
  premises: string;
}

function premisesOf(node: TreeNode, until: string | null, trace: TraceContext): unknown[] {
  const { calls, scopes } = trace.analysis;
  const ifSealed = <T>(start: string, value: T) =>
    until !== null && compareTimes(start, until) <= 0 ? value : true;
  const describe = (below?: CallsBelow) =>
    below && [
      below.hasUsage,
      ...[below.first, below.last].map(({ start, spanId }) => ifSealed(start, spanId)),
    ];
  const { invocation, delegate, agent, tool } = scopes.of(node);
  const { all, own } = calls.below.get(node) ?? {};
  const lastCall = scopes.lastCalls.get(node);
  return [
    node.namedSession,
    node.sessionId,
    [invocation, delegate, agent, tool].map((span) => span?.spanId),
    [calls.nodes.has(node), calls.usageSources.has(node), describe(all), describe(own)],
    lastCall && ifSealed(lastCall, lastCall),
    readOpeningOf(node, trace),
  ];
}

/**
 * Fingerprints all that passes from later records to sealed ones. It passes through the ancestors that they share: a
 * session id, which call is the last below a wrapper, whether an agent went on after a sub-agent, and so on.
 */
export function premisesAt(
  { ancestors, until }: Pick<Checkpoint, 'ancestors' | 'until'>,
  owner: string | undefined,
  trace: TraceContext,
): string {
  const { named, bySpanId } = trace.analysis;
  const spans = ancestors.map(({ record }) => premisesOf(bySpanId.get(record.spanId)!, until, trace));
  const sessions: Record<string, Agreement> = { owner, named };
  return fingerprint(stringifyJson([sessions, spans]));
}
