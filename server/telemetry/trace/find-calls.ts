import type { Usage } from '../../../src/lib/protocol/conversation.js';
import { fillMissing, toText } from '../content/values.js';
import type { ParsedRecord } from '../dialects/dialect.js';
import { byTime, type TraceNode } from './tree.js';

/** The first and last of the model calls below a span. */
interface CallsBelow {
  first: TraceNode;
  last: TraceNode;
  hasUsage: boolean;
}

export interface TraceCalls {
  /** One node for each request to a model, however many spans describe it. */
  nodes: Set<TraceNode>;
  /** Spans that have a model call somewhere beneath them. */
  ancestors: Set<TraceNode>;
  /** Calls with no usage of their own, because a wrapper's total was assigned to their last sibling. */
  countedElsewhere: Set<TraceNode>;
}

const isCall = ({ kind }: ParsedRecord) => kind === 'model' || kind === 'embedding';
const isBoundary = ({ kind }: ParsedRecord) => kind === 'tool' || kind === 'agent';

function combine(a: CallsBelow | undefined, b: CallsBelow): CallsBelow {
  if (!a) return b;
  return {
    first: byTime(a.first, b.first) <= 0 ? a.first : b.first,
    last: byTime(a.last, b.last) >= 0 ? a.last : b.last,
    hasUsage: a.hasUsage || b.hasUsage,
  };
}

const correctsUsage = ({ usageCovers }: ParsedRecord, { first, last }: CallsBelow) =>
  usageCovers === 'whole run' && first === last;

/** Spring AI adds the tokens of a tool loop's earlier calls to each later one's. This takes them off again. */
function subtractEarlierUsage(nodes: TraceNode[]) {
  const totals = new Map<TraceNode, Usage | undefined>();
  for (const { parsed, parent } of nodes
    .filter((node) => node.parsed.usageCovers === 'earlier calls')
    .sort(byTime)) {
    // The library's own loop runs inside its advisor's span. An application's loop adds nothing up.
    if (parent?.dialect !== 'spring-ai') continue;
    const [before, { usage }] = [totals.get(parent), parsed];
    totals.set(parent, /tool/i.test(toText(parsed.finishReason ?? '')) ? usage : undefined);
    if (!before || !usage) continue;
    const inputTokens = (usage.inputTokens ?? 0) - (before.inputTokens ?? 0);
    const outputTokens = (usage.outputTokens ?? 0) - (before.outputTokens ?? 0);
    if (inputTokens > 0 && outputTokens > 0) parsed.usage = { ...usage, inputTokens, outputTokens };
  }
}

/** Copies content and usage from a wrapper span to the calls inside it, where they lack them. */
function inheritContent(outer: ParsedRecord, { first, last }: CallsBelow) {
  // Dialects give a `step` an input only when the call's own input is lossy, so the step's input wins.
  first.parsed.input =
    outer.kind === 'step' ? (outer.input ?? first.parsed.input) : (first.parsed.input ?? outer.input);
  const { output, responseModel, finishReason } = outer;
  fillMissing(last.parsed, { output, responseModel, finishReason });
  if (first !== last || !isCall(outer)) return;

  fillMissing(last.parsed, { error: outer.error, firstTokenMs: outer.firstTokenMs, cost: outer.cost });
  const inner = last.parsed.usage;
  if (inner && outer.usage && (inner.inputTokens ?? outer.usage.inputTokens) === outer.usage.inputTokens) {
    // Only a span that counts reasoning tokens is sure to include them in its output count.
    if (inner.reasoningTokens === null && outer.usage.reasoningTokens)
      inner.outputTokens = outer.usage.outputTokens;
    fillMissing(inner, outer.usage);
  }
}

/** Copies settings that were recorded once on an agent or wrapper span to the model calls inside it. */
function inheritSettings(nodes: TraceNode[]) {
  const inherited = new Map<TraceNode | null, ParsedRecord>();
  for (const node of nodes) {
    const { parsed } = node;
    const resetsSettings = isBoundary(parsed) || node.parent?.sessionId !== node.sessionId;
    const above = resetsSettings ? undefined : inherited.get(node.parent);
    if (above && parsed.kind === 'model') fillMissing(parsed, above);
    const { system, tools, parameters, model, provider, cleanHistory } = parsed;
    const own: ParsedRecord = { system, tools, parameters, model, provider, cleanHistory };
    inherited.set(node, above ? fillMissing(own, above) : own);
  }
}

/**
 * Finds the model calls in a trace. Libraries wrap one another and repeat usage up the tree, so the innermost
 * model span is the call, and a wrapper's usage counts only when nothing below it has any. `nodes` must list
 * parents first.
 */
export function findCalls(nodes: TraceNode[]): TraceCalls {
  inheritSettings(nodes);
  subtractEarlierUsage(nodes);
  const calls = new Set<TraceNode>();
  const all = new Map<TraceNode, CallsBelow>();
  /** Like `all`, without the calls that tools and other agents made. */
  const own = new Map<TraceNode, CallsBelow>();
  const usageSources = new Set<TraceNode>();

  for (const node of nodes.toReversed()) {
    const { parsed, parent } = node;
    const below = (parsed.kind === 'model' ? own : all).get(node);
    let allHere = all.get(node);
    let ownHere = own.get(node);
    if (ownHere && (parsed.kind === 'model' || parsed.kind === 'step')) inheritContent(parsed, ownHere);

    if (!below && (isCall(parsed) || (parsed.usage && parsed.kind !== 'tool'))) {
      calls.add(node);
      ownHere = { first: node, last: node, hasUsage: parsed.usage !== undefined };
      allHere = combine(allHere, ownHere);
    } else if (below && parsed.usage && (!below.hasUsage || correctsUsage(parsed, below))) {
      below.last.parsed.usage = parsed.usage;
      usageSources.add(node);
      ownHere &&= { ...ownHere, hasUsage: true };
      allHere &&= { ...allHere, hasUsage: true };
    }

    // A log does not count as a call below its span, because it is more often a duplicate record of a call.
    if (!parent || !node.span || parent.sessionId !== node.sessionId) continue;
    if (allHere) all.set(parent, combine(all.get(parent), allHere));
    if (ownHere && !isBoundary(parsed) && parsed.kind !== 'embedding') {
      own.set(parent, combine(own.get(parent), ownHere));
    }
  }

  const covered = new Set<TraceNode | null>(usageSources);
  for (const node of nodes) if (node.parent && covered.has(node.parent)) covered.add(node);
  const countedElsewhere = new Set([...calls].filter((call) => covered.has(call) && !call.parsed.usage));
  return { nodes: calls, ancestors: new Set(all.keys()), countedElsewhere };
}
