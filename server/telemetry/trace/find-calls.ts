import type { Usage } from '../../../src/lib/protocol/conversation.js';
import { fillMissing, toText } from '../content/values.js';
import type { Fields } from './reading.js';
import { byTime, type Position, type TreeNode } from './tree.js';

type Call = Position & Pick<TreeNode, 'parsed'>;

/** The first and last of the model calls below a span. */
export interface CallsBelow<T extends Position = Call> {
  first: T;
  last: T;
  hasUsage: boolean;
}

export interface CallSummary<T extends Position = Call> {
  all?: CallsBelow<T>;
  /** Like `all`, without the calls that tools and other agents made. */
  own?: CallsBelow<T>;
}

export interface TraceCalls {
  /** One node for each request to a model, however many spans describe it. */
  nodes: Set<TreeNode>;
  /** The spans that have a model call somewhere beneath them. */
  below: Map<TreeNode, CallSummary>;
  /** What each span added to the calls below its parent. */
  passedUp: Map<TreeNode, CallSummary>;
  /** Wrappers whose usage went to the last call below them. */
  usageSources: Set<TreeNode>;
  /** Calls with no usage of their own, because a wrapper's total was assigned to their last sibling. */
  countedElsewhere: Set<TreeNode>;
}

const isCall = ({ kind }: Fields) => kind === 'model' || kind === 'embedding';
const isBoundary = ({ kind }: Fields) => kind === 'tool' || kind === 'agent';

function combine<T extends Position>(a?: CallsBelow<T>, b?: CallsBelow<T>): CallsBelow<T> | undefined {
  if (!a || !b) return a ?? b;
  return {
    first: byTime(a.first, b.first) <= 0 ? a.first : b.first,
    last: byTime(a.last, b.last) >= 0 ? a.last : b.last,
    hasUsage: a.hasUsage || b.hasUsage,
  };
}

export const addCalls = <T extends Position>(a: CallSummary<T> = {}, b: CallSummary<T>): CallSummary<T> => ({
  all: combine(a.all, b.all),
  own: combine(a.own, b.own),
});

export function mapCalls<From extends Position, To extends Position>(
  { all, own }: CallSummary<From>,
  change: (call: From) => To,
): CallSummary<To> {
  const map = (calls?: CallsBelow<From>) =>
    calls && { first: change(calls.first), last: change(calls.last), hasUsage: calls.hasUsage };
  return { all: map(all), own: map(own) };
}

const isOneCall = ({ first, last }: CallsBelow) => first.spanId === last.spanId;

const correctsUsage = ({ usageCovers }: Fields, below: CallsBelow) =>
  usageCovers === 'whole run' && isOneCall(below);

/** Spring AI adds the tokens of a tool loop's earlier calls to each later one's. This takes them off again. */
function subtractEarlierUsage(nodes: TreeNode[]) {
  const totals = new Map<TreeNode, Usage | undefined>();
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
function inheritContent(outer: Fields, below: CallsBelow) {
  const { first, last } = below;
  // Dialects give a `step` an input only when the call's own input is lossy, so the step's input wins.
  first.parsed.input =
    outer.kind === 'step' ? (outer.input ?? first.parsed.input) : (first.parsed.input ?? outer.input);
  const { output, responseModel, finishReason } = outer;
  fillMissing(last.parsed, { output, responseModel, finishReason });
  if (!isOneCall(below) || !isCall(outer)) return;

  fillMissing(last.parsed, { error: outer.error, firstTokenMs: outer.firstTokenMs, cost: outer.cost });
  const inner = last.parsed.usage;
  if (inner && outer.usage && (inner.inputTokens ?? outer.usage.inputTokens) === outer.usage.inputTokens) {
    // Only a span that counts reasoning tokens is sure to include them in its output count.
    const { outputTokens } =
      inner.reasoningTokens === null && outer.usage.reasoningTokens ? outer.usage : inner;
    last.parsed.usage = fillMissing({ ...inner, outputTokens }, outer.usage);
  }
}

/** Copies settings that were recorded once on an agent or wrapper span to the model calls inside it. */
function inheritSettings(nodes: TreeNode[]) {
  const inherited = new Map<TreeNode | null, Fields>();
  for (const node of nodes) {
    const { parsed } = node;
    const resetsSettings = isBoundary(parsed) || node.parent?.sessionId !== node.sessionId;
    const above = resetsSettings ? undefined : inherited.get(node.parent);
    if (above && parsed.kind === 'model') fillMissing(parsed, above);
    const { system, tools, parameters, model, provider, cleanedBy } = parsed;
    const own: Fields = { system, tools, parameters, model, provider, cleanedBy };
    inherited.set(node, above ? fillMissing(own, above) : own);
  }
}

/**
 * Finds the model calls in a trace. Libraries wrap one another and repeat usage up the tree, so the innermost
 * model span is the call, and a wrapper's usage counts only when nothing below it has any. `nodes` must list
 * parents first.
 */
export function findCalls(nodes: TreeNode[]): TraceCalls {
  inheritSettings(nodes);
  subtractEarlierUsage(nodes);
  const calls = new Set<TreeNode>();
  const callsBelow = new Map<TreeNode, CallSummary>();
  const passedUp = new Map<TreeNode, CallSummary>();
  const usageSources = new Set<TreeNode>();
  // A sealed call already has what it inherits, so a stand-in takes its place.
  for (const node of nodes) {
    const { calls: sealed } = node.sealed;
    if (sealed)
      callsBelow.set(
        node,
        mapCalls(sealed, (call) => ({ ...call, parsed: {} })),
      );
  }

  for (const node of nodes.toReversed()) {
    const { parsed, parent } = node;
    let { all: allHere, own: ownHere } = callsBelow.get(node) ?? {};
    const below = parsed.kind === 'model' ? ownHere : allHere;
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
    if (!allHere || !parent || node.spanId === null || parent.sessionId !== node.sessionId) continue;
    const passed = {
      all: allHere,
      own: isBoundary(parsed) || parsed.kind === 'embedding' ? undefined : ownHere,
    };
    passedUp.set(node, passed);
    callsBelow.set(parent, addCalls(callsBelow.get(parent), passed));
  }

  const covered = new Set<TreeNode | null>(usageSources);
  for (const node of nodes) if (node.parent && covered.has(node.parent)) covered.add(node);
  const countedElsewhere = new Set([...calls].filter((call) => covered.has(call) && !call.parsed.usage));
  return { nodes: calls, below: callsBelow, passedUp, usageSources, countedElsewhere };
}
