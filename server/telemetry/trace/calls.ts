import { fillIn } from '../content/values.js';
import type { Reading } from '../dialects/dialect.js';
import { byTime, type TraceNode } from './tree.js';

/** The model calls beneath a span. */
interface Beneath {
  first: TraceNode;
  last: TraceNode;
  hasUsage: boolean;
}

export interface Calls {
  /** One node for each request to a model, however many spans describe it. */
  nodes: Set<TraceNode>;
  /** Spans that have a model call somewhere beneath them. */
  ancestors: Set<TraceNode>;
  /** Calls whose tokens are within a wrapper's count, which their last sibling carries. */
  countedElsewhere: Set<TraceNode>;
}

const isCall = ({ kind }: Reading) => kind === 'model' || kind === 'embedding';
const isBoundary = ({ kind }: Reading) => kind === 'tool' || kind === 'agent';

function combine(a: Beneath | undefined, b: Beneath): Beneath {
  if (!a) return b;
  return {
    first: byTime(a.first, b.first) <= 0 ? a.first : b.first,
    last: byTime(a.last, b.last) >= 0 ? a.last : b.last,
    hasUsage: a.hasUsage || b.hasUsage,
  };
}

/** Fills in what the inner span of a call lacks from a span around it. */
function handDownContent(outer: Reading, { first, last }: Beneath) {
  // A step has an input only where its call's own is lossy.
  first.reading.input =
    outer.kind === 'step' ? (outer.input ?? first.reading.input) : (first.reading.input ?? outer.input);
  const { output, responseModel, finishReason } = outer;
  fillIn(last.reading, { output, responseModel, finishReason });
  if (first !== last || !isCall(outer)) return;

  fillIn(last.reading, { error: outer.error, firstTokenMs: outer.firstTokenMs, cost: outer.cost });
  const inner = last.reading.usage;
  if (inner && outer.usage && (inner.inputTokens ?? outer.usage.inputTokens) === outer.usage.inputTokens) {
    // The span that counts reasoning is the one whose output is sure to include it.
    if (inner.reasoningTokens === null && outer.usage.reasoningTokens)
      inner.outputTokens = outer.usage.outputTokens;
    fillIn(inner, outer.usage);
  }
}

/** Settings sent once on an agent or a wrapper hold for the calls within it. */
function handDownSettings(nodes: TraceNode[]) {
  const inherited = new Map<TraceNode | null, Reading>();
  for (const node of nodes) {
    const { reading } = node;
    const startsAfresh = isBoundary(reading) || node.parent?.sessionId !== node.sessionId;
    const above = startsAfresh ? undefined : inherited.get(node.parent);
    if (above && reading.kind === 'model') fillIn(reading, above);
    const { system, tools, parameters, model, provider, tidy } = reading;
    const own: Reading = { system, tools, parameters, model, provider, tidy };
    inherited.set(node, above ? fillIn(own, above) : own);
  }
}

/**
 * Libraries wrap one another and repeat usage up the tree. The innermost model span is the call, and a
 * wrapper's usage counts only when nothing beneath it has any. `nodes` lists parents first.
 */
export function findCalls(nodes: TraceNode[]): Calls {
  handDownSettings(nodes);
  const calls = new Set<TraceNode>();
  const all = new Map<TraceNode, Beneath>();
  /** Leaves out the calls of tools and of other agents. */
  const own = new Map<TraceNode, Beneath>();
  const donors = new Set<TraceNode>();

  for (const node of nodes.toReversed()) {
    const { reading, parent } = node;
    const beneath = (isCall(reading) ? own : all).get(node);
    let allHere = all.get(node);
    let ownHere = own.get(node);
    if (ownHere && (reading.kind === 'model' || reading.kind === 'step')) handDownContent(reading, ownHere);

    if (!beneath && (isCall(reading) || (reading.usage && reading.kind !== 'tool'))) {
      calls.add(node);
      ownHere = { first: node, last: node, hasUsage: reading.usage !== undefined };
      allHere = combine(allHere, ownHere);
    } else if (beneath && !beneath.hasUsage && reading.usage) {
      beneath.last.reading.usage = reading.usage;
      donors.add(node);
      ownHere &&= { ...ownHere, hasUsage: true };
      allHere &&= { ...allHere, hasUsage: true };
    }

    // A log reports a call a second time more often than it stands for one within the span.
    if (!parent || !node.span || parent.sessionId !== node.sessionId) continue;
    if (allHere) all.set(parent, combine(all.get(parent), allHere));
    if (ownHere && !isBoundary(reading) && reading.kind !== 'embedding') {
      own.set(parent, combine(own.get(parent), ownHere));
    }
  }

  const covered = new Set<TraceNode | null>(donors);
  for (const node of nodes) if (node.parent && covered.has(node.parent)) covered.add(node);
  const countedElsewhere = new Set([...calls].filter((call) => covered.has(call) && !call.reading.usage));
  return { nodes: calls, ancestors: new Set(all.keys()), countedElsewhere };
}
