import type { Attributes } from '../../../src/lib/protocol/records.js';
import { asObject, asText, unquote } from '../content/values.js';
import type { Scope } from './scopes.js';
import type { TreeNode } from './tree.js';

/** Node names in LangGraph's prebuilt agents. They are generic, so they do not identify an agent. */
const PREBUILT_NODE = /^(?:agent|model|model_request|call_model|tools|\d*)$/;
const METADATA_PREFIXES = [
  'langfuse.observation.metadata.',
  'traceloop.association.properties.',
  'langsmith.metadata.',
];
const LANGGRAPH_KEYS = [
  'metadata',
  'langfuse.observation.metadata',
  ...METADATA_PREFIXES.flatMap((prefix) => [`${prefix}langgraph_checkpoint_ns`, `${prefix}langgraph_node`]),
];

/** Finds the innermost named graph or node in a namespace such as `billing:<id>|agent:<id>`. */
function langGraphAgent(attributes: Attributes): string | undefined {
  if (!LANGGRAPH_KEYS.some((key) => key in attributes)) return undefined;
  const metadata = asObject(attributes.metadata ?? attributes['langfuse.observation.metadata']);
  const field = (key: string) =>
    asText(
      metadata[key] ?? unquote(METADATA_PREFIXES.map((prefix) => attributes[prefix + key]).find(Boolean)),
    );
  const path = field('langgraph_checkpoint_ns') ?? field('langgraph_node');
  if (path === undefined) return undefined;
  const nodes = path.split('|').map((segment) => segment.split(':')[0] ?? '');
  const named = field('lc_agent_name') ?? nodes.findLast((node) => !PREBUILT_NODE.test(node));
  return named ?? (nodes.length === 1 && nodes[0] === 'agent' ? 'agent' : undefined);
}

/** What some span names have beside, or in place of, the agent's name. */
const METHOD = /^ClaudeAgentSDK\..*|\.(?:a?run|kickoff)$/;

/** OpenInference names an agent's span after the agent. Other libraries name it after the operation. */
const nameOfAgentSpan = ({ parsed, dialect, record }: TreeNode) =>
  parsed.name ?? (dialect === 'openinference' ? asText(record.name.replace(METHOD, '')) : undefined);

/** The agent that a model call's own attributes name. */
export const agentNamedBy = (attributes: Attributes): string | undefined =>
  langGraphAgent(attributes) ?? asText(attributes['gen_ai.agent.name']);

/** The name of the agent that made a model call. */
export const agentOf = ({ record }: TreeNode, { agent }: Scope): string | undefined =>
  record.agent ?? (agent && nameOfAgentSpan(agent));
