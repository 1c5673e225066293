import { randomBytes } from 'node:crypto';
import type { Message, Part, Usage } from '../../src/lib/protocol/conversation.js';
import { stringifyJson } from '../../src/lib/domain/json.js';
import type { Json } from '../../src/lib/protocol/json.js';
import type { Span } from '../../src/lib/protocol/records.js';
import type { ModelRequest } from '../../src/lib/protocol/request.js';
import type { ModelRef, Provider } from '../providers/catalogue.js';
import { VERSION } from '../util/package.js';
import { promptLength, systemPromptOf } from './apply-variant.js';

// The spans that Lockstep writes itself, in the GenAI conventions.

export const SPAN_KIND = { internal: 1, client: 3 };
const STATUS = { unset: 0, error: 2 };

const PROVIDER_NAMES: Partial<Record<Provider['kind'], string>> = {
  openai: 'openai',
  anthropic: 'anthropic',
  google: 'gcp.gemini',
  azure: 'azure.ai.openai',
  bedrock: 'aws.bedrock',
  vertex: 'gcp.vertex_ai',
};

function toConventionalPart(part: Part): Json {
  switch (part.type) {
    case 'text':
    case 'reasoning':
      return { type: part.type, content: part.text };
    case 'image':
      return { type: 'uri', modality: 'image', mime_type: part.mediaType, uri: part.url };
    case 'file':
      return { type: 'uri', modality: 'document', mime_type: part.mediaType, uri: part.url };
    case 'tool_call':
      return { type: 'tool_call', id: part.id, name: part.name, arguments: part.input };
    case 'tool_result':
      return {
        type: 'tool_call_response',
        id: part.id,
        response: part.output,
        ...(part.isError && { is_error: true }),
      };
    case 'unknown':
      return part.raw;
  }
}

const toConventional = ({ role, parts }: Message) => ({
  role,
  parts: parts.filter((part) => !('text' in part) || part.text).map(toConventionalPart),
});

/** What came of a call to a model. Times are milliseconds since 1970. */
export interface AnsweredCall {
  parts: Part[];
  usage: Usage | null;
  responseModel: string | null | undefined;
  finish: string | undefined;
  startedAt: number;
  firstOutputAt: number | null;
}

/** Those that are null or undefined are left out of the span. */
export type SpanAttributes = Record<string, Json | undefined>;

export function modelCallAttributes(
  { provider, model }: ModelRef,
  request: ModelRequest,
  call: AnsweredCall,
): SpanAttributes {
  const { messages, tools, parameters } = request;
  const systemPrompt = systemPromptOf(messages);
  const input = messages.slice(promptLength(messages));
  const { usage, firstOutputAt, startedAt } = call;
  const output = {
    ...toConventional({ role: 'assistant', parts: call.parts }),
    finish_reason: call.finish ?? 'error',
  };
  return {
    'gen_ai.operation.name': 'chat',
    'gen_ai.provider.name': PROVIDER_NAMES[provider.kind] ?? provider.id,
    'gen_ai.request.model': model,
    'gen_ai.request.temperature': parameters.temperature,
    'gen_ai.request.top_p': parameters.topP,
    'gen_ai.request.top_k': parameters.topK,
    'gen_ai.request.max_tokens': parameters.maxOutputTokens,
    'gen_ai.request.frequency_penalty': parameters.frequencyPenalty,
    'gen_ai.request.presence_penalty': parameters.presencePenalty,
    'gen_ai.request.seed': parameters.seed,
    'gen_ai.request.stop_sequences': parameters.stopSequences,
    'gen_ai.request.reasoning_effort': parameters.reasoningEffort,
    'gen_ai.request.service_tier': request.otherSettings?.service_tier,
    'gen_ai.system_instructions': systemPrompt
      ? stringifyJson([{ type: 'text', content: systemPrompt }])
      : null,
    'gen_ai.tool.definitions': stringifyJson(tools.map((tool) => ({ type: 'function', ...tool }))),
    'gen_ai.input.messages': stringifyJson(input.map(toConventional)),
    'gen_ai.output.messages': output.parts.length > 0 ? stringifyJson([output]) : null,
    'gen_ai.response.model': call.responseModel,
    'gen_ai.response.time_to_first_chunk': firstOutputAt && (firstOutputAt - startedAt) / 1000,
    'gen_ai.usage.input_tokens': usage?.inputTokens,
    'gen_ai.usage.cache_read.input_tokens': usage?.cachedInputTokens,
    'gen_ai.usage.cache_creation.input_tokens': usage?.cacheWriteTokens,
    'gen_ai.usage.output_tokens': usage?.outputTokens,
    'gen_ai.usage.reasoning.output_tokens': usage?.reasoningTokens,
  };
}

export interface SpanFields {
  traceId: string;
  parentSpanId?: string;
  scope: string;
  name: string;
  kind: number;
  /** Nanoseconds since 1970. */
  start: bigint;
  end: bigint;
  error: string | null;
  attributes: SpanAttributes;
}

export function newSpan({
  traceId,
  parentSpanId,
  scope,
  name,
  kind,
  start,
  end,
  error,
  attributes,
}: SpanFields): Span {
  const known = Object.entries(attributes).filter((entry): entry is [string, Json] => entry[1] != null);
  return {
    trace_id: traceId,
    span_id: randomBytes(8).toString('hex'),
    parent_span_id: parentSpanId ?? null,
    name,
    kind,
    start_time_unix_nano: String(start),
    end_time_unix_nano: String(end),
    status_code: error === null ? STATUS.unset : STATUS.error,
    status_message: error ?? '',
    attributes: Object.fromEntries(known),
    dropped_attributes_count: 0,
    events: [],
    links: [],
    resource_attributes: { 'service.name': 'lockstep-replay' },
    scope: { name: scope, version: VERSION },
  };
}
