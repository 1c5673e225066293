import { z } from 'zod';
import { json } from './common.js';
import { modelParameters, toolCall } from './conversation.js';
import { MAX_CASE_MESSAGES } from './dataset-limits.js';
import type { ModelRequest } from './request.js';

const index = z.int().min(0);
const jsonObject = z.record(z.string(), json);
/** Each is `[start, end)` in the case's own list followed by the list in `recorded`. */
const ranges = z.array(z.tuple([index, index]));

/** What a model call sent besides messages. The first four are the case's own unless given. */
const callSettings = z.strictObject({
  model: z.string().nullish(),
  provider: z.string().nullish(),
  parameters: modelParameters.optional(),
  tools: ranges.optional(),
  agent: z.string().optional(),
  api: z.enum(['openai-chat', 'openai-responses', 'anthropic', 'google', 'bedrock']).optional(),
  builtInTools: z.array(jsonObject).optional(),
  toolChoice: z.union([z.enum(['auto', 'none', 'required']), z.object({ tool: z.string() })]).optional(),
  parallelToolCalls: z.boolean().optional(),
  responseFormat: z
    .object({
      schema: jsonObject.optional(),
      name: z.string().optional(),
      description: z.string().optional(),
      strict: z.boolean().optional(),
    })
    .optional(),
  otherSettings: jsonObject.optional(),
  hasToolsAsText: z.boolean().optional(),
  isEdited: z.boolean().optional(),
} satisfies Record<Exclude<keyof ModelRequest, 'messages'> | 'model' | 'provider' | 'agent', z.ZodType>);
export type CallSettings = z.infer<typeof callSettings>;

/** What the case's messages do not show of one turn. */
const recordedTurn = z.strictObject({
  /** How many messages the turn has, if a user message inside it does not start another. */
  length: z.int().min(1).optional(),
  error: z.string().optional(),
  toolCalls: z
    .array(toolCall.pick({ id: true, name: true, input: true, output: true, error: true }))
    .optional(),
  speakers: z.array(z.object({ agent: z.string(), firstMessage: index })).optional(),
  subAgents: z.array(z.object({ name: z.string(), messages: z.array(json) })).optional(),
  /** Its model calls, unless each was sent all the messages before its answer, with the usual settings. */
  calls: z
    .array(z.strictObject({ messages: ranges, answer: ranges, settings: callSettings.optional() }))
    .min(1)
    .optional(),
});
export type RecordedTurn = z.infer<typeof recordedTurn>;

/** How the recorded requests differ from plain ones, which send the conversation so far with the case's tools. */
const recorded = z.strictObject({
  /** Those of every call that has none of its own. */
  settings: callSettings.optional(),
  /** How the requests are known to differ from what was really sent: in these turns, or without `turns` in all. */
  gaps: z
    .array(
      z.object({
        kind: z.enum(['not_recorded', 'dropped', 'changed']),
        subject: z.string(),
        message: z.string(),
        turns: z.array(index).optional(),
      }),
    )
    .optional(),
  /** Calls beside the conversation, such as a router's. */
  sideCalls: z
    .array(z.strictObject({ turns: z.array(index), messages: z.array(json), settings: callSettings }))
    .optional(),
  /** Messages and tools that some request held, besides the case's own. */
  messages: z.array(json).optional(),
  tools: z.array(json).optional(),
  turns: z.array(recordedTurn).optional(),
  /** Of the case's messages and tools. After an edit to them, the rest may no longer fit. */
  digest: z.string().optional(),
});
export type Recorded = z.infer<typeof recorded>;

/** A case's own copy of a conversation, as it is written in a file. */
export const caseConversation = z.strictObject({
  userId: z.string().optional(),
  attributes: z.record(z.string(), z.string()).optional(),
  model: z.string().optional(),
  provider: z.string().optional(),
  parameters: z.strictObject(modelParameters.shape).optional(),
  /** In the format of OpenAI's chat API, or `{ role, parts }` for what that cannot hold. */
  messages: z.array(json).min(1).max(MAX_CASE_MESSAGES),
  tools: z.array(json).optional(),
  recorded: recorded.optional(),
});
export type CaseConversation = z.infer<typeof caseConversation>;
