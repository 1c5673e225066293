import { compareTimes, latest } from '../time.js';
import type { TraceCalls } from './find-calls.js';
import type { TreeNode } from './tree.js';

/** The enclosing spans that say which agent a node belongs to. */
export interface Scope {
  /** The outermost agent span, or else the outermost wrapper span. */
  invocation?: TreeNode;
  /** The tool or agent that the main agent delegated this work to. */
  delegate?: TreeNode;
  /** The nearest agent, unless a tool is nearer. */
  agent?: TreeNode;
  /** The nearest tool above. */
  tool?: TreeNode;
}

const parentInSession = (node: TreeNode) => (node.parent?.sessionId === node.sessionId ? node.parent : null);

export interface Scopes {
  of(node: TreeNode): Scope;
  /** The agent or tool that made each model call. */
  callers: Map<TreeNode, TreeNode>;
  /** When each agent or tool last began a model call. */
  lastCalls: Map<TreeNode | undefined, string>;
}

/**
 * Finds the sub-agents: agents whose parent agent called a model again after they started. If the parent did
 * not, the conversation was handed off.
 */
function findSubAgents(nodes: TreeNode[], calls: TraceCalls) {
  const agentAbove = new Map<TreeNode, TreeNode | undefined>();
  const callers: Scopes['callers'] = new Map();
  const lastCalls: Scopes['lastCalls'] = new Map();
  for (const node of nodes) {
    if (node.sealed.lastCall) lastCalls.set(node, node.sealed.lastCall);
    const parent = parentInSession(node);
    const isOwner = parent?.parsed.kind === 'agent' || parent?.parsed.kind === 'tool';
    const agent = isOwner ? parent : parent ? agentAbove.get(parent) : undefined;
    agentAbove.set(node, agent);
    if (!agent || !calls.nodes.has(node) || node.parsed.kind !== 'model') continue;
    callers.set(node, agent);
    lastCalls.set(agent, latest([node.start, lastCalls.get(agent) ?? '0']));
  }
  const isSubAgent = (agent: TreeNode) =>
    compareTimes(lastCalls.get(agentAbove.get(agent)) ?? '0', agent.start) > 0;
  return { isSubAgent, callers, lastCalls };
}

/** `nodes` must list parents first. */
export function findScopes(nodes: TreeNode[], calls: TraceCalls): Scopes {
  const { isSubAgent, callers, lastCalls } = findSubAgents(nodes, calls);
  const scopes = new Map<TreeNode, Scope>();
  for (const node of nodes) {
    const parent = parentInSession(node);
    const scope = { ...(parent && scopes.get(parent)) };
    const { kind } = node.parsed;
    if (parent?.parsed.kind === 'tool') {
      scope.tool = parent;
      scope.agent = undefined;
      if (calls.below.has(parent)) scope.delegate = parent;
    }
    if (kind === 'agent' && ((scope.tool && !scope.agent) || isSubAgent(node))) scope.delegate = node;
    if (kind === 'agent') scope.agent = node;
    const isOutermost =
      kind === 'agent' ? scope.invocation?.parsed.kind !== 'agent' : kind === 'chain' && !scope.invocation;
    if (isOutermost && !scope.tool) scope.invocation = node;
    scopes.set(node, scope);
  }
  return { of: (node) => scopes.get(node) ?? {}, callers, lastCalls };
}
