import { isJsonObject } from '../../../src/lib/domain/json.js';
import type { Json, JsonObject } from '../../../src/lib/protocol/json.js';
import type { Attributes, Span } from '../../../src/lib/protocol/records.js';
import { historyIn, replyIn } from '../content/request-response.js';
import { readParameters } from '../content/setup.js';
import { readProviderUsage } from '../content/usage.js';
import { asList, asNumber, asObject, asText, parseIfJson, type MaybeJson } from '../content/values.js';
import type { Dialect, ParsedRecord } from './dialect.js';
import { readContentEvents } from './genai-events.js';

const PROVIDER_SCOPE = /^logfire\.(openai|anthropic)$/;
const AGENTS_SCOPE = 'logfire.openai_agents';

/** Reads a list of GenAI events. Where none is a choice, the reply is the assistant's messages at its end. */
function readEvents(raw: MaybeJson): ParsedRecord {
  const events = asList(parseIfJson(raw)).filter(isJsonObject);
  const nameOf = (event: JsonObject) =>
    asText(event['event.name'])?.replace('developer', 'system') ??
    (event.message ? 'gen_ai.choice' : `gen_ai.${asText(event.role)}.message`);
  const parsed = readContentEvents(events.map((body) => ({ name: nameOf(body), body, attributes: {} })));
  if (parsed.output !== undefined || !Array.isArray(parsed.input)) return parsed;
  const end = parsed.input.findLastIndex((message) => asObject(message).role !== 'assistant') + 1;
  const output = parsed.input.slice(end);
  return { input: parsed.input.slice(0, end), output: output.length > 0 ? output : undefined };
}

/** For Anthropic, Logfire writes a call's arguments as `{"input": …}`. */
function unwrapArguments(call: Json): Json {
  const fields = asObject(asObject(call).function);
  return { ...asObject(call), function: { ...fields, arguments: asObject(fields.arguments).input ?? null } };
}

function readReply(response: JsonObject, provider: string | undefined): MaybeJson {
  const message = asObject(response.message);
  if (provider === 'anthropic' && message.tool_calls)
    return { ...message, tool_calls: asList(message.tool_calls).map(unwrapArguments) };
  const text = asText(response.combined_chunk_content ?? response.text);
  return replyIn(response) ?? (text && { role: 'assistant', content: text });
}

function readProviderCall({ attributes, scope, name }: Span): ParsedRecord {
  const request = asObject(attributes.request_data);
  const response = asObject(attributes.response_data);
  const provider = PROVIDER_SCOPE.exec(scope.name)?.[1];
  const events = readEvents(attributes.events);
  const parsed: ParsedRecord = {
    kind: /^Embedding/.test(name) ? 'embedding' : 'model',
    input: historyIn(request) === undefined ? events.input : request,
    output: readReply(response, provider) ?? events.output,
    model: asText(request.model),
    usage: readProviderUsage(response.usage),
    cost: asNumber(attributes['operation.cost']),
  };
  const isAnswered =
    (parsed.output ?? attributes.response_data ?? attributes['gen_ai.output.messages']) !== undefined ||
    'gen_ai.usage.input_tokens' in attributes;
  if (attributes['logfire.span_type'] === 'log') {
    parsed.streamPart = 'reply';
    parsed.durationMs = (asNumber(attributes.duration) ?? 0) * 1000;
  } else if (!isAnswered && parsed.kind === 'model') parsed.streamPart = 'request';
  return parsed;
}

function readAgentsSpan(template: string, attributes: Attributes): ParsedRecord {
  const { input, output } = attributes;
  const name = asText(attributes.name);
  if (template.startsWith('Function')) return { kind: 'tool', name, input, output };
  if (/^agent run/i.test(template)) return { kind: 'agent', name };
  if (template.startsWith('OpenAI Agents trace')) return { kind: 'chain' };
  const parameters = readParameters(asObject(attributes.model_settings ?? attributes.model_config));
  // `request_data` has the reply appended to the messages here, so it is not the request.
  if (template.startsWith('Chat completion')) return { kind: 'model', input, output, parameters };
  if (!template.startsWith('Responses API')) return { kind: 'other' };
  const response = asObject(attributes.response);
  const events = readEvents(attributes.events);
  const [first] = asList(events.input).map(asObject);
  return {
    kind: 'model',
    input: attributes.raw_input ?? events.input,
    output: replyIn(response) ? response : events.output,
    system: response.instructions ?? (first?.role === 'system' ? first.content : undefined),
    tools: response.tools,
    parameters,
  };
}

/** Pydantic AI's own attributes, from before it followed the conventions. */
function readPydanticSpan(attributes: Attributes): ParsedRecord | null {
  if ('tool_arguments' in attributes)
    return { kind: 'tool', input: attributes.tool_arguments, output: attributes.tool_response };
  if ('agent_name' in attributes && 'logfire.msg' in attributes && !('gen_ai.operation.name' in attributes))
    return { kind: 'agent', name: asText(attributes.agent_name), output: attributes.final_result };
  const hasEvents = 'events' in attributes && 'gen_ai.request.model' in attributes;
  return hasEvents ? { kind: 'model', ...readEvents(attributes.events) } : null;
}

export const logfire: Dialect = {
  name: 'logfire',
  missingContentFix:
    'Leave include_content on in Pydantic AI. For Google GenAI, set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY.',

  readSpan(span) {
    const { attributes, scope } = span;
    // Logfire announces a span as it starts with a copy that has no duration.
    if (attributes['logfire.span_type'] === 'pending_span') return { kind: 'other', isCopy: true };
    if (scope.name === AGENTS_SCOPE)
      return readAgentsSpan(asText(attributes['logfire.msg_template']) ?? span.name, attributes);
    if (!('request_data' in attributes)) return readPydanticSpan(attributes);
    const isOtherEndpoint = /^(?:Image Generation|\w+ API call to)/.test(span.name);
    return isOtherEndpoint
      ? { kind: 'other' }
      : asObject(attributes.request_data).model
        ? readProviderCall(span)
        : null;
  },
};
