import type { Message } from '../../../src/lib/protocol/conversation.js';
import type { Json } from '../../../src/lib/protocol/json.js';
import type { Attributes, Span } from '../../../src/lib/protocol/records.js';
import { readArguments } from '../content/arguments.js';
import { historyIn, replyIn } from '../content/request-response.js';
import { unflatten } from '../content/unflatten.js';
import { unwrapLangChain, unwrapToolMessage } from '../content/messages.js';
import { textOf } from '../content/parts.js';
import { readParameters } from '../content/setup.js';
import { readProviderUsage, toUsage } from '../content/usage.js';
import {
  asCount,
  asId,
  asList,
  asNumber,
  asObject,
  asText,
  toText,
  type MaybeJson,
} from '../content/values.js';
import type { Dialect, RecordKind, ParsedRecord } from './dialect.js';

const KINDS = new Map<string, RecordKind>([
  ['EMBEDDING', 'embedding'],
  ['AGENT', 'agent'],
  ['CHAIN', 'chain'],
]);

function readFlattenedPart(entry: Json): Json {
  const part = asObject(asObject(entry).message_content);
  return part.image ? { type: 'image', image: asObject(part.image).image ?? null } : part;
}

function readFlattened(attributes: Attributes, prefix: string): Json[] | undefined {
  return unflatten(attributes, prefix)?.map((entry) => {
    const message = asObject(asObject(entry).message);
    const calls = asList(message.tool_calls).map((call) => asObject(call).tool_call ?? null);
    if (message.function_call_name) {
      calls.push({
        name: message.function_call_name,
        arguments: message.function_call_arguments_json ?? null,
      });
    }
    const content = message.contents ? asList(message.contents).map(readFlattenedPart) : message.content;
    return { ...message, content: content ?? null, tool_calls: calls };
  });
}

function readUsage(attributes: Attributes) {
  const count = (key: string) => asCount(attributes[`llm.token_count.${key}`]);
  return toUsage({
    input: count('prompt'),
    output: count('completion'),
    total: count('total'),
    cached: count('prompt_details.cache_read'),
    cacheWrite: count('prompt_details.cache_write'),
    reasoning: count('completion_details.reasoning'),
  });
}

/** smolagents writes each call into the history as the assistant's text, which the model never said. */
const withoutCallNotes = (messages: Message[]): Message[] =>
  messages.map((message) =>
    message.role === 'assistant' && textOf(message.parts)?.startsWith('Calling tools:\n[')
      ? { ...message, parts: [] }
      : message,
  );

/**
 * Prefers whole bodies to flattened keys, which are dropped first when the SDK's attribute limit is reached.
 */
function readModelCall({ attributes, scope, dropped_attributes_count }: Span): ParsedRecord {
  const request = asObject(attributes['input.value']);
  const response = asObject(attributes['output.value']);
  const invocation = asObject(attributes['llm.invocation_parameters']);
  const reply = replyIn(response);
  const output = reply
    ? response
    : (readFlattened(attributes, 'llm.output_messages') ?? attributes['output.value']);
  // A truncated flattened history ends in an old message, which would be mistaken for a new one.
  const mayBeCut = dropped_attributes_count > 0 && output === undefined;
  const otherInput = () =>
    mayBeCut ? undefined : (readFlattened(attributes, 'llm.input_messages') ?? attributes['input.value']);
  return {
    kind: 'model',
    input: historyIn(request) === undefined ? otherInput() : request,
    output,
    tools:
      invocation.tools ??
      unflatten(attributes, 'llm.tools')?.map((entry) => asObject(asObject(entry).tool).json_schema ?? null),
    parameters: readParameters(invocation),
    model: asText(invocation.model ?? invocation.model_name),
    responseModel: respondingModel(reply) ?? asText(attributes['llm.model_name']),
    provider: asText(attributes['llm.provider'] ?? attributes['llm.system']),
    usage: readUsage(attributes) ?? readProviderUsage(langChainFields(reply).usage_metadata),
    cost: asNumber(attributes['llm.cost.total']),
    finishReason: attributes['llm.finish_reason'],
    cleanedBy: scope.name.endsWith('.smolagents') ? openInference.name : undefined,
  };
}

const langChainFields = (reply: MaybeJson) => unwrapLangChain(asObject(reply));
const respondingModel = (reply: MaybeJson) =>
  asText(asObject(langChainFields(reply).response_metadata).model_name);

/** LlamaIndex wraps a tool's result, as LangChain does. */
function readResult(raw: MaybeJson): ReturnType<typeof unwrapToolMessage> {
  const result = asObject(raw);
  if (!('raw_output' in result && 'tool_name' in result)) return unwrapToolMessage(raw);
  return {
    output: result.raw_output,
    error: result.is_error ? toText(result.raw_output ?? 'Failed') : undefined,
  };
}

function readTool({ name, attributes }: Span): ParsedRecord {
  const result = readResult(attributes['output.value']);
  return {
    kind: 'tool',
    name: asText(attributes['tool.name']) ?? asText(attributes['gen_ai.tool.name']) ?? name,
    input: readArguments(attributes['input.value']),
    ...result,
    toolCallId: asId(attributes['tool_call.id'] ?? attributes['tool.id']) ?? result.toolCallId,
  };
}

function readRetrieval({ attributes }: Span): ParsedRecord {
  return {
    kind: 'retrieval',
    input: attributes['reranker.query'] ?? attributes['input.value'],
    output:
      unflatten(attributes, 'retrieval.documents') ??
      unflatten(attributes, 'reranker.output_documents') ??
      attributes['retrieval.documents'] ??
      attributes['output.value'],
  };
}

export const openInference: Dialect = {
  name: 'openinference',
  missingContentFix: 'Unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS.',
  cleanHistory: withoutCallNotes,

  readSpan(raw) {
    const kind = asText(raw.attributes['openinference.span.kind'])?.toUpperCase();
    if (kind === undefined) return null;
    const unredacted = Object.entries(raw.attributes).filter(([, value]) => value !== '__REDACTED__');
    const span = { ...raw, attributes: Object.fromEntries(unredacted) };
    // LlamaIndex marks the step that only builds a request as a model call too.
    if (kind === 'LLM' && span.name.includes('._prepare_')) return { kind: 'other' };
    if (kind === 'RETRIEVER' || kind === 'RERANKER') return readRetrieval(span);
    if (kind === 'LLM') return readModelCall(span);
    if (kind === 'TOOL') return readTool(span);
    const { attributes } = span;
    return {
      kind: KINDS.get(kind) ?? 'other',
      name: asText(attributes['agent.name'] ?? attributes['graph.node.id']),
      input: attributes['input.value'],
      output: attributes['output.value'],
      model: asText(attributes['embedding.model_name']),
      usage: readUsage(attributes),
      // The Claude Agent SDK has no model spans, so its agent's span stands for the calls.
      responseModel: asText(attributes['llm.model_name']),
      cost: asNumber(attributes['llm.cost.total']),
    };
  },
};
