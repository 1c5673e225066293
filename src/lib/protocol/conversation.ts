import { z } from 'zod';
import { json, unixNano } from './common.js';

export const imagePart = z.object({
  type: z.literal('image'),
  /** A `data:` URL, a remote URL (never fetched), or in API responses a path that serves the bytes. */
  url: z.string(),
  mediaType: z.string().nullable(),
});
export type ImagePart = z.infer<typeof imagePart>;

/** An attachment other than an image, such as a PDF. */
export const filePart = z.object({
  type: z.literal('file'),
  /** Like an image's `url`. Null if the recording has only a provider's file id, or no content at all. */
  url: z.string().nullable(),
  mediaType: z.string().nullable(),
  name: z.string().nullable(),
  fileId: z.string().optional(),
});
export type FilePart = z.infer<typeof filePart>;

export const part = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('reasoning'), text: z.string() }),
  imagePart,
  filePart,
  z.object({ type: z.literal('tool_call'), id: z.string().nullable(), name: z.string(), input: json }),
  z.object({
    type: z.literal('tool_result'),
    id: z.string().nullable(),
    name: z.string().nullable(),
    output: json,
    isError: z.boolean(),
  }),
  z.object({ type: z.literal('unknown'), raw: json }),
]);
export type Part = z.infer<typeof part>;

/** One message, whichever dialect recorded it. Tool results always have the role `tool`. */
export const message = z
  .object({ role: z.enum(['system', 'user', 'assistant', 'tool']), parts: z.array(part) })
  .meta({ id: 'Message' });
export type Message = z.infer<typeof message>;

export const toolDefinition = z.object({
  name: z.string(),
  description: z.string().optional(),
  /** A JSON Schema; absent where the telemetry sent none. */
  parameters: json.optional(),
});
export type ToolDefinition = z.infer<typeof toolDefinition>;

export const modelParameters = z.object({
  temperature: z.number().min(0).max(2).optional(),
  topP: z.number().min(0).max(1).optional(),
  topK: z.number().int().min(0).optional(),
  maxOutputTokens: z.number().int().positive().optional(),
  frequencyPenalty: z.number().optional(),
  presencePenalty: z.number().optional(),
  seed: z.number().int().optional(),
  stopSequences: z.array(z.string()).optional(),
  reasoningEffort: z.string().optional(),
  /** The token budget for reasoning: 0 turns it off, and -1 lets the model decide. */
  thinkingBudget: z.number().int().min(-1).optional(),
});
export type ModelParameters = z.infer<typeof modelParameters>;

export const toolCall = z
  .object({
    id: z.string().nullable(),
    name: z.string(),
    /** Parsed where the recorded text was a JSON object or array, otherwise as recorded. */
    input: json,
    output: json,
    error: z.string().nullable(),
    startTimeUnixNano: unixNano.nullable(),
    endTimeUnixNano: unixNano.nullable(),
    spanId: z.string().nullable(),
    /** The trace that holds the span. */
    traceId: z.string().optional(),
  })
  .meta({ id: 'ToolCall' });
export type ToolCall = z.infer<typeof toolCall>;

/** Unknown is null, never 0. Input includes cached tokens, and output includes reasoning. */
export const measures = z
  .object({
    durationMs: z.number().nullable(),
    timeToFirstTokenMs: z.number().nullable(),
    inputTokens: z.number().nullable(),
    cachedInputTokens: z.number().nullable(),
    outputTokens: z.number().nullable(),
    totalTokens: z.number().nullable(),
    /** Dollars. */
    estimatedCost: z.number().nullable(),
    toolCallCount: z.number(),
    /** Some calls sent no usage, so tokens and cost are lower bounds. */
    partial: z.boolean(),
    /** Some calls' models have no price, so the cost is a lower bound. */
    partialCost: z.boolean(),
    /** Every model call failed before anything came back. No tokens were used, so totals stay complete. */
    refused: z.boolean().optional(),
  })
  .meta({ id: 'Measures' });
export type Measures = z.infer<typeof measures>;

export const metrics = measures.extend({ toolCalls: z.array(toolCall) }).meta({ id: 'Metrics' });
export type Metrics = z.infer<typeof metrics>;

export const usage = z.object({
  inputTokens: z.number().nullable(),
  cachedInputTokens: z.number().nullable(),
  cacheWriteTokens: z.number().nullable(),
  outputTokens: z.number().nullable(),
  reasoningTokens: z.number().nullable(),
  /** How many of these tokens only the total held. They count as reasoning, or for Claude as cached input. */
  inferredTokens: z.number().optional(),
});
export type Usage = z.infer<typeof usage>;

export const modelCall = z.object({
  spanId: z.string().nullable(),
  /** The trace that holds the span. */
  traceId: z.string().optional(),
  /** The requested model, or the responding one where that is all that was sent. */
  model: z.string().nullable(),
  responseModel: z.string().nullable(),
  provider: z.string().nullable(),
  startTimeUnixNano: unixNano,
  durationMs: z.number().nullable(),
  usage: usage.nullable(),
  estimatedCost: z.number().nullable(),
  error: z.string().nullable(),
  /** The provider's tier, such as `flex` or `priority`, unless it was the standard one. */
  serviceTier: z.string().optional(),
  /** The call failed before anything came back, so it used no tokens. */
  refused: z.boolean().optional(),
  /** The name of the agent that made it. */
  agent: z.string().optional(),
});
export type ModelCall = z.infer<typeof modelCall>;

export const retrievedDocument = z.object({
  id: z.string().nullable(),
  text: z.string(),
  /** Only the start of the text is here. The retrieval's span has all of it. */
  isCut: z.boolean().optional(),
  /** As the retriever gave it: a similarity for some, a distance for others. */
  score: z.number().nullable(),
  /** The file, address or title in the document's metadata. */
  source: z.string().nullable(),
});
export type RetrievedDocument = z.infer<typeof retrievedDocument>;

/** One search for documents, or one reranking of them. */
export const retrieval = z.object({
  name: z.string(),
  traceId: z.string(),
  spanId: z.string().nullable(),
  query: z.string().nullable(),
  documents: z.array(retrievedDocument),
  /** How many more documents the span lists. */
  omitted: z.number().optional(),
});
export type Retrieval = z.infer<typeof retrieval>;

/** Something in a turn that the telemetry does not state, and that Lockstep inferred. */
export const guess = z.object({
  kind: z.enum(['typed_input', 'observation', 'unknown_role', 'history_as_text']),
  message: z.string(),
});
export type Guess = z.infer<typeof guess>;

export const turn = z
  .object({
    trace_id: z.string(),
    /** Every trace of the turn: without a root span, each model call is its own trace. */
    traceIds: z.array(z.string()),
    start_time_unix_nano: unixNano,
    userInput: z.string().nullable(),
    /** The text that the model was sent, if the application built it from what the user typed. */
    sentInput: z.string().optional(),
    userImages: z.array(imagePart),
    /** Other attachments. If the user sent no text with them, `userInput` names them. */
    userFiles: z.array(filePart).optional(),
    /** The turn's last assistant text. */
    llmOutput: z.string().nullable(),
    /** Everything that followed the user's message, in order. */
    agentMessages: z.array(message),
    /** The name of the agent that began the turn. */
    agent: z.string().optional(),
    /**
     * In a session with several agents: each speaker, and the index in `agentMessages` at which it starts.
     */
    speakers: z.array(z.object({ agent: z.string(), firstMessage: z.number() })).optional(),
    /** Work that the agent handed to another agent during the turn. */
    subAgents: z.array(
      z.object({
        name: z.string(),
        spanId: z.string().nullable(),
        traceId: z.string().optional(),
        messages: z.array(message),
      }),
    ),
    toolCalls: z.array(toolCall),
    retrievals: z.array(retrieval).optional(),
    guesses: z.array(guess).optional(),
    modelCalls: z.array(modelCall),
    metrics: measures,
    error: z.string().nullable(),
  })
  .meta({ id: 'Turn' });
export type Turn = z.infer<typeof turn>;

/** Something that the telemetry left out or truncated. `fix` says how to record it. */
export const contentGap = z.object({
  kind: z.enum(['no_content', 'dropped_attributes', 'no_usage', 'no_tool_schemas']),
  message: z.string(),
  fix: z.string().nullable(),
});
export type ContentGap = z.infer<typeof contentGap>;

export const session = z
  .object({
    sessionId: z.string(),
    /** No record had a session id, so calls were joined because their histories extend one another. */
    inferred: z.boolean(),
    /** Retention by size removed this many of its earliest spans and logs, most recently at this time. */
    trimmed: z.object({ records: z.number(), at: z.string() }).optional(),
    service: z.string().nullable(),
    userId: z.string().nullable(),
    environment: z.string().optional(),
    release: z.string().optional(),
    dialects: z.array(z.string()),
    startTimeUnixNano: unixNano,
    endTimeUnixNano: unixNano,
    /** The main agent's settings, as a summary. A replay starts from each call's own request. */
    model: z.string().nullable(),
    provider: z.string().nullable(),
    systemPrompt: z.string().nullable(),
    parameters: modelParameters,
    tools: z.array(toolDefinition),
    /** Set if some calls of the conversation had another system prompt, or other tools. */
    systemPromptVaries: z.boolean().optional(),
    toolsVary: z.boolean().optional(),
    turns: z.array(turn),
    /** The sum over the turns, so the user's thinking time is not in the duration. */
    metrics: measures,
    gaps: z.array(contentGap),
  })
  .meta({ id: 'Session' });
export type Session = z.infer<typeof session>;
