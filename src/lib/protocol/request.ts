import type { Message, ModelParameters, Part, ToolDefinition } from './conversation.js';
import type { Json, JsonObject } from './json.js';

/** The provider API whose format a request uses. */
export type ProviderApi = 'openai-chat' | 'openai-responses' | 'anthropic' | 'google' | 'bedrock';

/** A part of a message, with the details that only a provider cares about. */
export type RequestPart = Part & {
  /** Anthropic's `cache_control`, as sent. */
  cacheControl?: Json;
  /** The provider's signature on a reasoning part or a tool call. */
  signature?: string;
  /** OpenAI's `detail` of an image. */
  detail?: string;
  /** The exact text of a tool call's arguments or a tool's result, where writing the JSON again would alter it. */
  exactText?: string;
};

export interface RequestMessage extends Message {
  parts: RequestPart[];
  /** A system message that was sent with the role `developer`. */
  isDeveloper?: boolean;
  /** OpenAI's `name` of the speaker. */
  name?: string;
}

export interface RequestTool extends ToolDefinition {
  strict?: boolean;
  cacheControl?: Json;
}

export type ToolChoice = 'auto' | 'none' | 'required' | { tool: string };

/** JSON output. Without a schema, any JSON will do. */
export interface ResponseFormat {
  schema?: JsonObject;
  name?: string;
  description?: string;
  strict?: boolean;
}

/**
 * Everything that one call sent to a model, in a form that depends on neither the provider nor the telemetry library.
 */
export interface ModelRequest {
  /** Null if the recording does not show it. */
  api: ProviderApi | null;
  /** The whole history as sent, with each system message in its place. */
  messages: RequestMessage[];
  tools: RequestTool[];
  /** Tools that the provider runs itself, such as web search, in the format of `api`. */
  builtInTools?: JsonObject[];
  parameters: ModelParameters;
  toolChoice?: ToolChoice;
  parallelToolCalls?: boolean;
  responseFormat?: ResponseFormat;
  /** Every other setting, with the names and nesting of `api`. Transport settings such as `stream` are not kept. */
  otherSettings?: JsonObject;
  /** Earlier tool calls and their results are sent as plain text, in the way of smolagents. */
  hasToolsAsText?: boolean;
  /** True if the system messages, tools or earlier messages have changed since the recorded signatures were made. */
  isEdited?: boolean;
}

/** One way in which a replayed request is not the recorded one, though no variant asked for it. */
export interface RequestDifference {
  /**
   * `not_recorded`: the telemetry lacks it. `dropped`: the model cannot take it. `changed`: the model needs another
   * form.
   */
  kind: 'not_recorded' | 'dropped' | 'changed';
  /** A field of `ModelRequest` or `ModelParameters`, a key of `otherSettings`, or `system`, `attachments` or `calls`. */
  subject: string;
  /** A sentence for the user. It names no turn, so that the same difference in many calls is listed once. */
  message: string;
}

/** One model call of a recorded session. */
export interface RecordedCall {
  traceId: string;
  spanId: string | null;
  /** An index into the session's turns. */
  turn: number;
  /** False for a side call, such as one that routes, writes a title, or runs inside a tool. */
  inConversation: boolean;
  /** The name of the agent that made it, if the telemetry gives one. */
  agent: string | null;
  model: string | null;
  provider: string | null;
  /** Null if the telemetry holds none of its messages, or only a part of them. */
  request: ModelRequest | null;
  output: Message[];
  error: string | null;
  /** What the library is known to have left out of the request, and what was rebuilt from other records. */
  gaps: RequestDifference[];
}
