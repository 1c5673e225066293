import { z } from 'zod';
import { json } from './common.js';
import { message, modelParameters, toolDefinition } from './conversation.js';

export const dimension = z.enum(['model', 'system_prompt', 'tools', 'parameters', 'tool_descriptions']);
export type Dimension = z.infer<typeof dimension>;

/** What Lockstep can do with an agent, known without asking it. Code tests these, and never an agent's kind. */
export const agentCapabilities = z.object({
  /** Lockstep sends the recorded requests again, so prompts, tools, models and parameters come from each session. */
  replaysRequests: z.boolean(),
  /** Its model calls pass through the gateway, so prompts, tools, models and parameters come from each session. */
  usesGateway: z.boolean(),
  /** It can start in mid-conversation, to replay one turn or one model call. */
  replaysPartOfSession: z.boolean(),
  /** It follows a config's `history`. */
  takesRecordedHistory: z.boolean(),
  /** Its tool calls are answered from the recording, so it follows a config's `onToolMiss`. */
  takesRecordedToolResults: z.boolean(),
  /** Lockstep starts its program from a folder, so an arm can run a git ref. */
  takesRefs: z.boolean(),
  /** It follows a variant's `messageEdits`. */
  takesMessageEdits: z.boolean(),
  /** Lockstep writes this agent's telemetry, which therefore cannot confirm an override. */
  tracedByLockstep: z.boolean(),
  /** Each turn is sent a trace id, by which its telemetry joins the arm and adds the tool calls that it did not stream. */
  takesTraceparent: z.boolean(),
  /** Its replies need not show its tool calls, so without telemetry they are unknown. */
  hidesToolCalls: z.boolean(),
  /** A test of its setting can show the requests and replies. */
  showsExchange: z.boolean(),
});
export type AgentCapabilities = z.infer<typeof agentCapabilities>;

/** Such as `town`, `acp`, or `model` for direct replay. Only the server has the list. */
export const agentKindName = z.string();

export const agentSummary = z.object({
  id: z.string(),
  name: z.string(),
  kind: agentKindName,
  capabilities: agentCapabilities,
  isDefault: z.boolean(),
  /** Nobody set this agent: it stands in for requests that name none, while no other is set. */
  isAssumed: z.boolean().optional(),
  /** It calls a model through Lockstep's own providers, and there is none. */
  lacksProvider: z.boolean().optional(),
});
export type AgentSummary = z.infer<typeof agentSummary>;

/** An agent as it names itself, and as a run stores it. `capabilities` holds only what differs from its kind's. */
export interface AgentIdentity extends Pick<AgentSummary, 'id' | 'name' | 'kind'> {
  capabilities?: Partial<AgentCapabilities>;
}

/** One way in which a replay's requests are not the recorded ones, though no variant asked for it. */
export const replayDifference = z.object({
  /**
   * `not_recorded`: the telemetry lacks it. `dropped`: the model cannot take it. `changed`: the model needs another
   * form.
   */
  kind: z.enum(['not_recorded', 'dropped', 'changed']),
  subject: z.string(),
  message: z.string(),
  /** The affected turns of the session, from 0. */
  turns: z.array(z.number()),
});
export type ReplayDifference = z.infer<typeof replayDifference>;

/** A system message that the recorded agent sent, and the session's turns in which it did, from 0. */
export const recordedPrompt = z.object({
  text: z.string(),
  agent: z.string().nullable(),
  turns: z.array(z.number()),
});
export type RecordedPrompt = z.infer<typeof recordedPrompt>;

/** An agent as it is, and what a variant can change about it. */
export const agentDescription = z.object({
  model: z.string().nullable(),
  systemPrompt: z.string().nullable(),
  tools: z.array(toolDefinition),
  parameters: modelParameters,
  /** Models to suggest. */
  models: z.array(z.string()),
  supports: z.array(dimension),
  /** The agent keeps the conversation itself, so a fork must play the earlier turns again. */
  stateful: z.boolean(),
  runsRealTools: z.boolean(),
  /** Caveats to show before a run, such as that tool schemas were inferred. */
  notes: z.array(z.string()),
  /** Direct replay and the gateway only: each different system message, in order of first use. `systemPrompt` is the first. */
  prompts: z.array(recordedPrompt).optional(),
  /** Direct replay of one model call only: its other messages, which `messageEdits` can change. */
  messages: z.array(message).optional(),
});
export type AgentDescription = z.infer<typeof agentDescription>;

/** Tracks whether an override took effect. An agent can ignore one silently, which would make the run misleading. */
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
/** An interrupt: the agent has stopped to ask for something that a person types. */
export const inputQuestion = z.object({
  kind: z.literal('input'),
  title: z.string(),
  /** What else the agent sent with the question. */
  input: json,
  /** How the answer is read, or the form that it must have. */
  hint: z.string().nullable(),
});
/** What an agent can ask a person mid-turn. The answer is an option's id, or else text. */
export type AgentQuestion = z.infer<
  typeof permissionQuestion | typeof toolResultQuestion | typeof inputQuestion
>;

/** One test message to an agent: what was sent, what came back, and what Lockstep read from it. Secrets are masked. */
export const agentExchange = z.object({
  ok: z.boolean(),
  error: z.string().nullable(),
  requests: z.array(
    z.object({
      method: z.string(),
      url: z.string(),
      headers: z.record(z.string(), z.string()),
      body: z.string().nullable(),
      /** Null if no reply came. */
      status: z.number().nullable(),
      contentType: z.string().nullable(),
      /** The start of the reply's body. */
      reply: z.string(),
    }),
  ),
  read: z.object({
    text: z.string(),
    reasoning: z.string(),
    toolCalls: z.array(z.object({ name: z.string(), input: json, output: json })),
    /** What the agent stopped to ask, which ends the test. */
    question: z.string().nullable(),
  }),
  notes: z.array(z.string()),
});
export type AgentExchange = z.infer<typeof agentExchange>;
