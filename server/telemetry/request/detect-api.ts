import type { JsonObject } from '../../../src/lib/protocol/json.js';
import type { ProviderApi } from '../../../src/lib/protocol/request.js';
import { asList, asObject, asText, parseIfJson, type MaybeJson } from '../content/values.js';
import type { TraceNode } from '../trace/tree.js';
import { isResponse } from './frameworks.js';
import type { RequestSources } from './sources.js';

/** Matched against a provider's name, a path, a span's name or a response's id. */
const API_PATTERNS: [ProviderApi, RegExp][] = [
  ['bedrock', /bedrock/i],
  ['openai-responses', /^(?:openai|azure)[ .]responses?\b|\/responses$|^responses$|^resp_/i],
  ['openai-chat', /^(?:openai|azure)[ .]chat\b|\/chat\/completions$|^chat_completions$|^chatcmpl-/i],
  ['anthropic', /anthropic|\/v1\/messages$/i],
  ['google', /^(?:gcp\.|google|gemini|vertex)/i],
];
const HINT_KEYS = ['openai.api.type', 'url.path', 'http.route', 'gen_ai.response.id'];

function byShape(body: JsonObject, settings: JsonObject, tools: MaybeJson): ProviderApi | undefined {
  const has = (...keys: string[]) => keys.some((key) => key in settings);
  if ('contents' in body || has('generationConfig', 'safetySettings')) return 'google';
  if ('modelId' in body || has('inferenceConfig', 'additionalModelRequestFields')) return 'bedrock';
  if (!('model' in body)) return undefined;
  if ('input' in body) return 'openai-responses';
  const tool = asObject(asList(parseIfJson(tools))[0]);
  if ('system' in body || 'input_schema' in tool) return 'anthropic';
  return 'function' in tool || has('response_format', 'max_completion_tokens') ? 'openai-chat' : undefined;
}

/** Guesses the API from setting names. Frameworks and imports use an API's names without saying which API. */
function bySettingNames(settings: JsonObject, tools: MaybeJson): ProviderApi | undefined {
  const tool = asObject(asList(parseIfJson(tools))[0]);
  const has = (...keys: string[]) => keys.some((key) => key in settings);
  if ('input_schema' in tool || has('thinking', 'output_config')) return 'anthropic';
  if (has('previous_response_id', 'text', 'max_output_tokens')) return 'openai-responses';
  return 'function' in tool || has('response_format', 'max_completion_tokens', 'logit_bias', 'logprobs')
    ? 'openai-chat'
    : undefined;
}

/** For tools that were recorded just as OpenAI's SDK was given them. */
function byToolShape(tools: MaybeJson): ProviderApi | undefined {
  const [tool] = asList(parseIfJson(tools)).map(asObject);
  return tool && ('function' in tool ? 'openai-chat' : 'openai-responses');
}

/** Some instrumentations of OpenAI's SDK do not name the API, but record Chat and Responses differently. */
function byInstrumentation({ span, attributes, parsed }: TraceNode): ProviderApi | undefined {
  const scope = span?.scope.name;
  if (isResponse(asObject(attributes['llm.invocation_parameters']))) return 'openai-responses';
  // It names the API only if that is Responses.
  if (scope === 'opentelemetry.instrumentation.genai.openai') return 'openai-chat';
  if (scope === 'logfire.openai' || (scope === 'langfuse-sdk' && span?.name === 'OpenAI-generation'))
    return byToolShape(parsed.tools ?? asObject(parsed.input).tools);
  if (scope === '@opentelemetry/instrumentation-openai')
    return 'gen_ai.system' in attributes ? 'openai-chat' : undefined;
  const messages = asText(attributes['gen_ai.input.messages']);
  if (scope !== '@traceloop/instrumentation-openai' || messages === undefined) return undefined;
  // The input differs from the attribute only if the dialect unpacked a quoted list of Responses items.
  if (parsed.input !== messages) return 'openai-responses';
  return /"role":"(?:system|developer|assistant)"/.test(messages) ? 'openai-chat' : undefined;
}

/** The API that a call went to, or null if its records do not show it. */
export function apiOf(
  { nodes, body, settings, tools }: RequestSources,
  isVerbatim: boolean,
): ProviderApi | null {
  const calls = nodes.filter(({ parsed }) => parsed.kind === 'model');
  const hints = [
    ...calls.flatMap(({ attributes }) => HINT_KEYS.map((key) => asText(attributes[key]))),
    ...calls.map(({ parsed }) => parsed.provider),
    ...calls.map(({ span }) => span?.name.match(/^openai[ .]\w+/i)?.[0]),
  ];
  const byHint = hints.flatMap(
    (hint) => API_PATTERNS.find(([, pattern]) => pattern.test(hint ?? ''))?.[0] ?? [],
  )[0];
  const isChatBody = 'model' in body && 'messages' in body && calls[0]?.parsed.provider === 'openai';
  return (
    byShape(body, settings, tools) ??
    byHint ??
    (isChatBody ? 'openai-chat' : undefined) ??
    calls.map(byInstrumentation).find(Boolean) ??
    (isVerbatim ? bySettingNames(settings, tools) : undefined) ??
    null
  );
}
