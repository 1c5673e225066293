import { compareTimes } from '../time.js';
import type { TraceCalls } from './find-calls.js';
import type { TraceNode } from './tree.js';

/** The enclosing spans that say which agent a node belongs to. */
export interface Scope {
  /** The outermost agent span, or else the outermost wrapper span. */
  invocation?: TraceNode;
  /** The tool or agent that the main agent delegated this work to. */
  delegate?: TraceNode;
  /** The nearest agent, unless a tool is nearer. */
  agent?: TraceNode;
  /** The nearest tool above. */
  tool?: TraceNode;
}

const parentInSession = (node: TraceNode) => (node.parent?.sessionId === node.sessionId ? node.parent : null);

/**
 * Finds the sub-agents: agents whose parent agent called a model again after they started. If the parent did
 * not, the conversation was handed off.
 */
function findSubAgents(nodes: TraceNode[], calls: TraceCalls): Set<TraceNode> {
  const agentAbove = new Map<TraceNode, TraceNode | undefined>();
  const lastCall = new Map<TraceNode | undefined, TraceNode>();
  for (const node of nodes) {
    const parent = parentInSession(node);
    const isOwner = parent?.parsed.kind === 'agent' || parent?.parsed.kind === 'tool';
    const agent = isOwner ? parent : parent ? agentAbove.get(parent) : undefined;
    agentAbove.set(node, agent);
    if (!agent || !calls.nodes.has(node) || node.parsed.kind !== 'model') continue;
    if (compareTimes(node.start, lastCall.get(agent)?.start ?? '0') >= 0) lastCall.set(agent, node);
  }
  const isSubAgent = (node: TraceNode) => {
    const next = lastCall.get(agentAbove.get(node));
    return node.parsed.kind === 'agent' && next !== undefined && compareTimes(next.start, node.start) > 0;
  };
  return new Set(nodes.filter(isSubAgent));
}

/** `nodes` must list parents first. */
export function findScopes(nodes: TraceNode[], calls: TraceCalls): Map<TraceNode, Scope> {
  const subAgents = findSubAgents(nodes, calls);
  const scopes = new Map<TraceNode, Scope>();
  for (const node of nodes) {
    const parent = parentInSession(node);
    const scope = { ...(parent && scopes.get(parent)) };
    const { kind } = node.parsed;
    if (parent?.parsed.kind === 'tool') {
      scope.tool = parent;
      scope.agent = undefined;
      if (calls.ancestors.has(parent)) scope.delegate = parent;
    }
    if (kind === 'agent' && ((scope.tool && !scope.agent) || subAgents.has(node))) scope.delegate = node;
    if (kind === 'agent') scope.agent = node;
    const isOutermost =
      kind === 'agent' ? scope.invocation?.parsed.kind !== 'agent' : kind === 'chain' && !scope.invocation;
    if (isOutermost && !scope.tool) scope.invocation = node;
    scopes.set(node, scope);
  }
  return scopes;
}
