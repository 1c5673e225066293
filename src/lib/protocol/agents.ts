import { z } from 'zod';
import { json } from './common.js';
import { modelParameters, toolDefinition } from './conversation.js';

export const MODEL_AGENT_ID = 'model';

export const dimension = z.enum(['model', 'system_prompt', 'tools', 'parameters', 'tool_descriptions']);
export type Dimension = z.infer<typeof dimension>;

export const agentSummary = z.object({
  id: z.string(),
  name: z.string(),
  kind: z.enum(['town', 'acp', 'model']),
  isDefault: z.boolean(),
});
export type AgentSummary = z.infer<typeof agentSummary>;

/** An agent as it is, and what a variant can change about it. */
export const agentDescription = z.object({
  model: z.string().nullable(),
  systemPrompt: z.string().nullable(),
  tools: z.array(toolDefinition),
  parameters: modelParameters,
  /** Models to suggest. */
  models: z.array(z.string()),
  supports: z.array(dimension),
  /** It holds the conversation itself, so a fork must play the earlier turns again. */
  stateful: z.boolean(),
  runsRealTools: z.boolean(),
  /** Caveats to show before a run, such as that tool schemas were inferred. */
  notes: z.array(z.string()),
});
export type AgentDescription = z.infer<typeof agentDescription>;

/** An ignored override raises no error and makes a comparison a lie, so each one is accounted for. */
export const overrideReport = z.object({
  dimension,
  /** How it was delivered, in a few words. */
  via: z.string(),
  status: z.enum(['unconfirmed', 'confirmed', 'contradicted']),
  /** What confirmed or contradicted it. */
  detail: z.string().nullable(),
});
export type OverrideReport = z.infer<typeof overrideReport>;

export const planEntry = z.object({ content: z.string(), status: z.string() });
export type PlanEntry = z.infer<typeof planEntry>;

export const toolResultSource = z.enum(['live', 'recorded', 'missed', 'typed', 'simulated']);
export type ToolResultSource = z.infer<typeof toolResultSource>;

export const permissionQuestion = z.object({
  kind: z.literal('permission'),
  title: z.string(),
  input: json,
  options: z.array(z.object({ id: z.string(), name: z.string(), kind: z.string() })),
});
export const toolResultQuestion = z.object({
  kind: z.literal('tool_result'),
  tool: z.string(),
  input: json,
  /** The most similar recorded call, to start from. */
  nearest: z.object({ input: json, output: json }).nullable(),
});
/** What an agent can ask a person mid-turn. The answer is an option's id, or the tool's result as text. */
export type AgentQuestion = z.infer<typeof permissionQuestion> | z.infer<typeof toolResultQuestion>;
