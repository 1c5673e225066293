import type { JsonObject } from '../../../src/lib/protocol/json.js';
import type { Attributes } from '../../../src/lib/protocol/records.js';
import { asList, asObject, asText, parseIfJson, type MaybeJson } from '../content/values.js';
import type { TraceNode } from '../trace/tree.js';
import { pick } from './setting-names.js';

export const SCOPES = {
  langChain: 'openinference.instrumentation.langchain',
  llamaIndex: 'openinference.instrumentation.llama_index',
  openAiAgents: 'openinference.instrumentation.openai_agents',
  smolagents: 'openinference.instrumentation.smolagents',
};

export interface Invocation {
  settings: JsonObject;
  /** Whether no other setting was sent. */
  isComplete: boolean;
}

/** The fields of a response of the Responses API that repeat a setting of its request. */
const REPEATED =
  /^(?:temperature|top_p|max_output_tokens|max_tool_calls|parallel_tool_calls|tool_choice|text|reasoning|truncation|store|metadata|prompt_cache_key|previous_response_id|conversation)$/;

export const isResponse = (invocation: JsonObject): boolean => /^resp_/.test(asText(invocation.id) ?? '');

/** OpenInference's invocation parameters. Most frameworks put the request's settings there, and these do not. */
export function readInvocation({ span, attributes, parsed }: TraceNode, invocation: JsonObject): Invocation {
  const callArguments = () => asObject(attributes['input.value']);
  const scope = span?.scope.name;
  // They describe the model, such as the size of its context.
  if (scope === SCOPES.llamaIndex) {
    const { temperature = null } = invocation;
    return { settings: { temperature, ...asObject(callArguments().kwargs) }, isComplete: false };
  }
  if (scope === SCOPES.smolagents) {
    const { stop_sequences: stop = null, response_format = null, kwargs } = callArguments();
    const tool_choice = asList(parsed.tools).length > 0 ? 'required' : null;
    const settings = { stop, response_format, tool_choice, ...asObject(kwargs), ...invocation };
    return { settings, isComplete: true };
  }
  if (!isResponse(invocation))
    return { settings: invocation, isComplete: Object.keys(invocation).length > 0 };
  const isEmpty = (value: MaybeJson) => typeof value === 'object' && Object.keys(value ?? {}).length === 0;
  return {
    settings: pick(invocation, (key) => REPEATED.test(key) && !isEmpty(invocation[key])),
    isComplete: true,
  };
}

/** Pydantic AI leaves `strict` out of its tool definitions, and records it with the request's parameters. */
export function withStrictFlags(tools: MaybeJson, { model_request_parameters }: Attributes): MaybeJson {
  if (model_request_parameters === undefined || tools === undefined) return tools;
  const { function_tools, output_tools } = asObject(model_request_parameters);
  const own = [...asList(function_tools), ...asList(output_tools)].map(asObject);
  const strict = new Set(own.flatMap((tool) => (tool.strict === true ? [tool.name] : [])));
  return asList(parseIfJson(tools)).map((tool) =>
    strict.has(asObject(tool).name) ? { ...asObject(tool), strict: true } : tool,
  );
}
