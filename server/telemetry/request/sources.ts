import { isJsonObject, tryParseJson } from '../../../src/lib/domain/json.js';
import type { Json, JsonObject } from '../../../src/lib/protocol/json.js';
import type { Attributes } from '../../../src/lib/protocol/records.js';
import { historyIn } from '../content/request-response.js';
import { PARAMETER_ALIASES } from '../content/setup.js';
import { asObject, asText, parseIfJson, unquote, valueAt, type MaybeJson } from '../content/values.js';
import type { TraceNode } from '../trace/tree.js';
import { readInvocation, withStrictFlags } from './frameworks.js';
import { asGoogleBody } from './google-settings.js';
import { IMPORTED } from './imported.js';
import { isSetting, KNOWN_SETTINGS, pick } from './setting-names.js';

/** A call's settings, collected from wherever its libraries put them and keyed as in a provider's request. */
export interface RequestSources {
  /** The spans and logs that describe the call, innermost first. */
  nodes: TraceNode[];
  /** The call's input, parsed. */
  input: MaybeJson;
  /** The same input if it is an object that wraps the messages, and otherwise empty. */
  body: JsonObject;
  /** Whether the library recorded every setting that it sent, rather than a fixed few. */
  isComplete: boolean;
  settings: JsonObject;
  system: MaybeJson;
  tools: MaybeJson;
}

/** A call's node and its wrappers, up to its agent. It stops at a tool, whose calls inherit no settings. */
function withWrappers(call: TraceNode): TraceNode[] {
  const nodes = [call];
  for (let node = call.parent; node?.sessionId === call.sessionId; node = node.parent) {
    const { kind } = node.parsed;
    if (kind === 'tool') break;
    if (kind === 'model' || kind === 'step' || kind === 'agent') nodes.push(node);
    if (kind === 'agent') break;
  }
  return nodes;
}

function under(attributes: Attributes, prefix: string): JsonObject {
  const keys = Object.keys(attributes).filter((key) => key.startsWith(prefix));
  return Object.fromEntries(
    keys.map((key) => [key.slice(prefix.length), parseIfJson(attributes[key] ?? null)]),
  );
}

const PARAMETER_KEYS = new Set(PARAMETER_ALIASES.flatMap(([, , keys]) => keys));
const isKnown = (key: string) => KNOWN_SETTINGS.has(key);
const present = (values: Record<string, MaybeJson>) =>
  pick(Object.fromEntries(Object.entries(values).map(([key, value]) => [key, value ?? null])), () => true);

function jsonFormat(schema: MaybeJson, fields: Record<string, MaybeJson> = {}): Json | undefined {
  return schema == null ? undefined : { type: 'json_schema', ...present({ schema, ...fields }) };
}

function fromConventions(attributes: Attributes): JsonObject {
  const request = under(attributes, 'gen_ai.request.');
  const { thinking_type, structured_output_schema: schema, ...others } = request;
  const thinking = present({
    type: thinking_type ?? attributes['anthropic.thinking.type'],
    budget_tokens: request['thinking.budget_tokens'] ?? attributes['anthropic.thinking.budget_tokens'],
  });
  const openAi = { ...under(attributes, 'gen_ai.openai.request.'), ...under(attributes, 'openai.request.') };
  return {
    ...pick({ ...under(attributes, 'llm.'), ...under(attributes, 'llm.request.') }, (key) =>
      PARAMETER_KEYS.has(key),
    ),
    ...pick(others, (key) => !key.includes('.')),
    ...present({
      thinking: Object.keys(thinking).length > 0 ? thinking : others.thinking,
      n: request['choice.count'],
      reasoning_effort: request['reasoning.level'] ?? request['reasoning.effort'] ?? others.reasoning_effort,
      previous_response_id: request['previous_response.id'] ?? others.previous_response_id,
      service_tier:
        openAi.service_tier ?? attributes['anthropic.request.service_tier'] ?? others.service_tier,
      response_format: jsonFormat(schema) ?? others.response_format,
    }),
  };
}

const fromAiSdk = (attributes: Attributes): JsonObject => ({
  ...pick(under(attributes, 'ai.settings.'), (key) => PARAMETER_KEYS.has(key)),
  ...present({
    tool_choice: attributes['ai.prompt.toolChoice'],
    response_format:
      jsonFormat(attributes['ai.schema'], {
        name: attributes['ai.schema.name'],
        description: attributes['ai.schema.description'],
      }) ?? (attributes['ai.settings.output'] === 'no-schema' ? { type: 'json_object' } : undefined),
  }),
});

/** Langfuse's OpenAI wrapper moves a part of the request to the metadata. */
const langfuseMetadata = (attributes: Attributes): JsonObject => ({
  ...asObject(attributes['langfuse.observation.metadata']),
  ...under(attributes, 'langfuse.observation.metadata.'),
});

/** Langfuse stores parameters as text. */
const asValue = (value: Json) => (typeof value === 'string' ? (tryParseJson(value) ?? value) : value);

function fromLangfuse(attributes: Attributes): JsonObject {
  const parameters = Object.entries(asObject(attributes['langfuse.observation.model.parameters']));
  const { response_format, reasoning, previous_response_id } = langfuseMetadata(attributes);
  const effort = pick(asObject(reasoning), () => true);
  // Its Python SDK writes these where the request had no value.
  const given = parameters.filter(([, value]) => value !== 'inf' && value !== 'Infinity' && value !== 'None');
  return {
    ...Object.fromEntries(
      given.map(([key, value]) => [key, /^(?:user|stop)$/.test(key) ? value : asValue(value)]),
    ),
    ...present({
      response_format: response_format ?? given.find(([key]) => key === 'response_format')?.[1],
      reasoning: Object.keys(effort).length > 0 ? effort : undefined,
      previous_response_id: unquote(previous_response_id),
    }),
  };
}

/** The importer of release 0.1.0 stored a record's settings in its metadata. */
const fromImport = ({ attributes, span }: TraceNode, isCurrent: boolean): JsonObject =>
  span?.scope.name === IMPORTED.scope && !isCurrent
    ? pick(under(attributes, 'metadata.'), isKnown)
    : asObject(attributes[IMPORTED.settings]);

function normalised(sent: JsonObject): JsonObject {
  const { extra_body, model_kwargs, ...own } = sent;
  const settings = { ...own, ...asObject(model_kwargs), ...asObject(extra_body) };
  const isGoogle = ['contents', 'generationConfig', 'generation_config'].some((key) => key in settings);
  const isContent = (key: string) => key === 'prompt' && typeof sent.prompt !== 'object';
  return isGoogle ? asGoogleBody(settings) : pick(settings, (key) => isSetting(key) && !isContent(key));
}

/** `input` is the call's input, already parsed. */
export function findSources(call: TraceNode, input: MaybeJson): RequestSources {
  const nodes = withWrappers(call);
  const first = (read: (attributes: Attributes) => MaybeJson) =>
    nodes.map(({ attributes }) => read(attributes)).find((value) => value != null);
  const body = isJsonObject(input) && historyIn(input) !== undefined ? input : {};
  const recordedInvocation = asObject(first((attributes) => attributes['llm.invocation_parameters']));
  const { settings: invocation, isComplete } = readInvocation(call, recordedInvocation);
  const isWholeBody = ['model', 'modelId', 'contents'].some((key) => key in body);
  const isCurrentImport = IMPORTED.follows in call.attributes;

  const recorded = nodes
    .toReversed()
    .flatMap((node) => [
      fromConventions(node.attributes),
      fromAiSdk(node.attributes),
      fromLangfuse(node.attributes),
      fromImport(node, isCurrentImport),
    ]);
  const { prompt, ...withoutPrompt } = body;
  const inBody = isWholeBody ? (historyIn(body) === prompt ? withoutPrompt : body) : pick(body, isKnown);
  // A whole body is the exact request, so settings from other attributes are ignored.
  const all =
    isWholeBody && body.model !== undefined ? [invocation, inBody] : [...recorded, invocation, inBody];
  const config = asObject(body.config);
  const metadata = langfuseMetadata(call.attributes);
  const containers = [body, config, invocation];
  const inContainers = (...keys: string[]) =>
    containers.flatMap((container) => keys.map((key) => container[key])).find((value) => value != null);
  return {
    nodes,
    input,
    body,
    isComplete: isWholeBody || isComplete,
    settings: Object.assign({}, ...all.map(normalised)) as JsonObject,
    system:
      inContainers('system', 'instructions', 'system_instruction', 'systemInstruction') ??
      asText(unquote(metadata.instructions)),
    tools:
      inContainers('tools', 'functions') ??
      valueAt(body, ['toolConfig', 'tools']) ??
      withStrictFlags(call.parsed.tools, call.attributes) ??
      (Array.isArray(metadata.tools) ? metadata.tools : undefined),
  };
}
