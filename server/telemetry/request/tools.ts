import { isJsonObject } from '../../../src/lib/domain/json.js';
import type { Json, JsonObject } from '../../../src/lib/protocol/json.js';
import type { RequestTool } from '../../../src/lib/protocol/request.js';
import { cacheControlOf } from '../content/replay-details.js';
import { isBuiltInTool, readToolDefinitions } from '../content/setup.js';
import { asList, asObject, asText, parseIfJson, type MaybeJson } from '../content/values.js';
import { camelCase, pick, renameKeys, snakeCase } from './setting-names.js';

export interface Tools {
  functions: RequestTool[];
  builtIn: JsonObject[];
}

/**
 * Converts the AI SDK's id of a built-in tool, such as `anthropic.web_search_20250305`, to the provider's
 * format.
 */
function toProviderFormat(item: JsonObject): JsonObject {
  const [provider, type] = asText(item.id)?.split('.') ?? [];
  if (!asText(item.type)?.startsWith('provider') || !type) return item;
  const args = asObject(item.args);
  if (provider === 'google') return { [camelCase(type)]: args };
  const name = provider === 'anthropic' && { name: type.replace(/_\d{8}$/, '') };
  return { type, ...name, ...renameKeys(args, snakeCase) };
}

function builtInsOf(item: JsonObject): JsonObject[] {
  // The GenAI conventions need a name, so an instrumentation repeats the type there.
  if (isBuiltInTool(item) && item.name === item.type) return [pick(item, (key) => key !== 'name')];
  if (isBuiltInTool(item)) return [toProviderFormat(item)];
  if (['type', 'name', 'function', 'toolSpec', 'cachePoint'].some((key) => key in item)) return [];
  // Gemini identifies each built-in tool by a key, which may sit beside the function declarations.
  const keyed = pick(renameKeys(item, camelCase), (key) => key !== 'functionDeclarations');
  return Object.entries(keyed).flatMap(([key, value]) => (isJsonObject(value) ? [{ [key]: value }] : []));
}

function functionsOf(item: Json): RequestTool[] {
  const sent = asObject(item);
  const strict = asObject(sent.function ?? sent.toolSpec).strict ?? sent.strict;
  const cacheControl = cacheControlOf(sent);
  return readToolDefinitions([item]).map((tool) => ({
    ...tool,
    ...(typeof strict === 'boolean' && { strict }),
    ...(cacheControl !== undefined && { cacheControl }),
  }));
}

/** The tools that a call offered, in any provider's shape. */
export function readTools(sent: MaybeJson): Tools {
  const items = asList(parseIfJson(sent)).map(parseIfJson);
  return { functions: items.flatMap(functionsOf), builtIn: items.filter(isJsonObject).flatMap(builtInsOf) };
}
