import type { ModelParameters, ToolDefinition } from '../../../src/lib/protocol/conversation.js';
import { isJsonObject } from '../../../src/lib/domain/json.js';
import type { Json, JsonObject } from '../../../src/lib/protocol/json.js';
import type { RequestMessage } from '../../../src/lib/protocol/request.js';
import { readParts, textOf } from './parts.js';
import { asList, asNumber, asText, firstOf, parseIfJson, toText, type MaybeJson } from './values.js';

const SCHEMA_KEYS = [
  'parameters',
  'inputSchema',
  'input_schema',
  'parametersJsonSchema',
  'parameters_json_schema',
  'arguments',
];

/** Repeats the ranges of the `modelParameters` schema, so that the workers need not load zod. */
export const IS_IN_RANGE: Partial<Record<keyof ModelParameters, (value: number) => boolean>> = {
  temperature: (value) => value >= 0 && value <= 2,
  topP: (value) => value >= 0 && value <= 1,
  topK: (value) => Number.isSafeInteger(value) && value >= 0,
  maxOutputTokens: (value) => Number.isSafeInteger(value) && value > 0,
  seed: Number.isSafeInteger,
  thinkingBudget: (value) => Number.isSafeInteger(value) && value >= -1,
};

/** Lowercases schema types. Gemini writes them in capitals, which no other provider accepts. */
export function withJsonSchemaTypes(schema: Json): Json {
  if (Array.isArray(schema)) return schema.map(withJsonSchemaTypes);
  if (!isJsonObject(schema)) return schema;
  return Object.fromEntries(
    Object.entries(schema).map(([key, value]) => [
      key,
      key === 'type' && typeof value === 'string' ? value.toLowerCase() : withJsonSchemaTypes(value),
    ]),
  );
}

/** Whether a definition is of a tool that the provider runs or defines itself, such as web search. */
export const isBuiltInTool = (item: JsonObject): boolean =>
  typeof item.type === 'string' &&
  !/function|^tool$/i.test(item.type) &&
  !SCHEMA_KEYS.some((key) => item[key] != null);

function readToolDefinition(value: Json): ToolDefinition[] {
  const item = parseIfJson(value);
  if (typeof item === 'string') return /^[^\s[{]+$/.test(item) ? [{ name: item }] : [];
  if (!isJsonObject(item) || isBuiltInTool(item)) return [];
  const declarations = item.functionDeclarations ?? item.function_declarations;
  if (Array.isArray(declarations)) return declarations.flatMap(readToolDefinition);

  const tool = [item.function, item.toolSpec].find(isJsonObject) ?? item;
  const name = asText(tool.name);
  if (name === undefined) return [];
  const description = asText(tool.description);
  const given = firstOf(tool, SCHEMA_KEYS, (raw) => [parseIfJson(raw)].find(isJsonObject));
  const schema = given?.type === undefined && isJsonObject(given?.json) ? given.json : given;
  const parameters = schema?.type === 'OBJECT' ? withJsonSchemaTypes(schema) : schema;
  return [{ name, ...(description && { description }), ...(parameters && { parameters }) }];
}

/** Tool definitions in any provider's shape, or bare names. */
export const readToolDefinitions = (value: MaybeJson): ToolDefinition[] =>
  asList(parseIfJson(value)).flatMap(readToolDefinition);

/** A system prompt sent as plain text, as parts, or as a message. */
export function readSystemMessage(value: MaybeJson): RequestMessage[] {
  if (value == null || value === '') return [];
  const content = asList(parseIfJson(value)).flatMap((item) =>
    isJsonObject(item) && item.type === undefined ? asList(item.parts ?? item.content ?? item) : [item],
  );
  if (content.length === 0) return [];
  const parts = readParts(content, true);
  return [
    { role: 'system', parts: textOf(parts) === null ? [{ type: 'text', text: toText(value) }] : parts },
  ];
}

export const readSystemPrompt = (value: MaybeJson): string | null =>
  textOf(readSystemMessage(value)[0]?.parts ?? []);

function asStrings(value: MaybeJson): string[] | undefined {
  const strings = asList(parseIfJson(value)).filter((item) => typeof item === 'string');
  return strings.length > 0 ? strings : undefined;
}

const asEffort = (value: MaybeJson): string | undefined =>
  asText(isJsonObject(value) ? value.effort : value)?.match(/^\w+$/)?.[0];

/** Each parameter, with its parser and the keys that providers and libraries use for it. */
export const PARAMETER_ALIASES: [keyof ModelParameters, (value: MaybeJson) => unknown, string[]][] = [
  ['temperature', asNumber, ['temperature']],
  ['topP', asNumber, ['top_p', 'topP']],
  ['topK', asNumber, ['top_k', 'topK']],
  [
    'maxOutputTokens',
    asNumber,
    ['max_tokens', 'max_completion_tokens', 'max_output_tokens', 'maxOutputTokens', 'maxTokens'],
  ],
  ['frequencyPenalty', asNumber, ['frequency_penalty', 'frequencyPenalty']],
  ['presencePenalty', asNumber, ['presence_penalty', 'presencePenalty']],
  ['seed', asNumber, ['seed']],
  ['stopSequences', asStrings, ['stop_sequences', 'stopSequences', 'stop']],
  ['reasoningEffort', asEffort, ['reasoning_effort', 'reasoningEffort', 'reasoning']],
];

/** Creates a reader for the sampling parameters under `prefix`. It drops values that are out of range. */
export function parameterReader(prefix: string): (source: JsonObject) => ModelParameters | undefined {
  const aliases = PARAMETER_ALIASES.map(([name, read, keys]) => ({
    name,
    read,
    keys: keys.map((key) => prefix + key),
  }));
  const allKeys = new Set(aliases.flatMap(({ keys }) => keys));
  return (source) => {
    if (!Object.keys(source).some((key) => allKeys.has(key))) return undefined;
    let parameters: ModelParameters | undefined;
    for (const { name, read, keys } of aliases) {
      const value = firstOf(source, keys, read);
      if (value !== undefined && (IS_IN_RANGE[name]?.(value as number) ?? true)) {
        parameters = { ...parameters, [name]: value };
      }
    }
    return parameters;
  };
}

export const readParameters = parameterReader('');
