import type { Usage } from '../../../../src/lib/protocol/conversation.js';
import type { JsonObject } from '../../../../src/lib/protocol/json.js';
import { pick } from '../../../telemetry/request/setting-names.js';
import { textOf } from '../../otlp/decode/json-values.js';
import { looseField, prefixed, type Field, type Value } from './fields.js';
import { NAMES } from './names.js';

interface Step {
  kind: string;
  name: string;
  input: Field;
  output: Field;
  metadata: JsonObject;
  /** For a model call. */
  call?: { model: Field; provider: Field; parameters: JsonObject; usage: Usage | undefined; cost: Field };
}

/** Describes a step of another tool's trace in OpenInference's terms, which keep its input and output as they are. */
export function openInferenceAttributes({
  kind,
  name,
  input,
  output,
  metadata,
  call,
}: Step): Record<string, Value> {
  const text = (names: readonly string[]) => textOf(looseField(metadata, names)) || null;
  return {
    ...prefixed(
      'metadata.',
      pick(metadata, (key) => key !== 'tools'),
    ),
    'openinference.span.kind': kind,
    'session.id': text(NAMES.session.slice(0, 3)),
    'user.id': text(['userid']),
    'deployment.environment.name': text(['environment']),
    'input.value': input,
    'output.value': output,
    'tool.name': kind === 'TOOL' ? name : null,
    ...(call && {
      [kind === 'EMBEDDING' ? 'embedding.model_name' : 'llm.model_name']: call.model,
      'llm.provider': call.provider,
      'llm.invocation_parameters': call.parameters,
      'llm.token_count.prompt': call.usage?.inputTokens,
      'llm.token_count.completion': call.usage?.outputTokens,
      'llm.token_count.prompt_details.cache_read': call.usage?.cachedInputTokens,
      'llm.token_count.prompt_details.cache_write': call.usage?.cacheWriteTokens,
      'llm.token_count.completion_details.reasoning': call.usage?.reasoningTokens,
      'llm.cost.total': Number(textOf(call.cost)) || null,
    }),
  };
}
