import type { Span } from '../../../src/lib/protocol/records.js';
import { readArguments } from '../content/arguments.js';
import { unwrapToolMessage } from '../content/messages.js';
import { historyIn } from '../content/request-response.js';
import { readParameters } from '../content/setup.js';
import { readCounts, readProviderUsage, toUsage } from '../content/usage.js';
import { asId, asNumber, asObject, asText, unquote, type MaybeJson } from '../content/values.js';
import type { Dialect, ParsedRecord, RecordKind } from './dialect.js';

const KINDS = new Map<string, RecordKind>([
  ['LLM', 'model'],
  ['CHAT_MODEL', 'model'],
  ['EMBEDDING', 'embedding'],
  ['TOOL', 'tool'],
  ['AGENT', 'agent'],
  ['CHAIN', 'chain'],
  ['WORKFLOW', 'chain'],
  ['TASK', 'chain'],
  ['UNKNOWN', 'chain'],
  ['RETRIEVER', 'retrieval'],
  ['RERANKER', 'retrieval'],
]);

/** MLflow encodes every attribute as JSON, even a string or a null. */
const decode = (value: MaybeJson) => (value === 'null' ? undefined : unquote(value));

function readModelCall({ attributes }: Span, input: MaybeJson, output: MaybeJson): ParsedRecord {
  const text = (key: string) => asText(decode(attributes[key]));
  const [request, response] = [asObject(input), asObject(output)];
  const invocation = asObject(attributes.invocation_params);
  return {
    input: historyIn(request) === undefined ? input : request,
    tools: decode(attributes['mlflow.chat.tools']) ?? invocation.tools,
    parameters: readParameters(invocation),
    model: asText(request.model ?? invocation.model ?? invocation.model_name) ?? text('model'),
    responseModel: asText(response.model) ?? text('mlflow.llm.model'),
    provider: text('mlflow.llm.provider'),
    // The provider's own counts are the more detailed.
    usage: readProviderUsage(response.usage ?? response.usage_metadata),
    cost: asNumber(asObject(attributes['mlflow.llm.cost']).total_cost),
  };
}

export const mlflow: Dialect = {
  name: 'mlflow',
  missingContentFix:
    "Turn on MLflow's autolog for the model's library, and check any span processor that masks content.",
  sessionKeys: ['mlflow.trace.session'],
  userKeys: ['mlflow.trace.user'],

  readSpan(span) {
    const { attributes, name } = span;
    if (!('mlflow.spanType' in attributes || 'mlflow.traceRequestId' in attributes)) return null;
    const kind = KINDS.get(asText(decode(attributes['mlflow.spanType'])) ?? 'UNKNOWN') ?? 'other';
    const input = decode(attributes['mlflow.spanInputs']);
    const output = decode(attributes['mlflow.spanOutputs']);
    if (kind === 'tool') {
      const result = unwrapToolMessage(output);
      const toolCallId = result.toolCallId ?? asId(decode(attributes.tool_call_id));
      return { kind, name, input: readArguments(input), ...result, toolCallId };
    }
    const isCall = kind === 'model' || kind === 'embedding';
    const call = isCall ? readModelCall(span, input, output) : {};
    const usage = call.usage ?? toUsage(readCounts(asObject(attributes['mlflow.chat.tokenUsage'])));
    return { kind, name, input, output, ...call, usage };
  },
};
