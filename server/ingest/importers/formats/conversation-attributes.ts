import { isJsonObject } from '../../../../src/lib/domain/json.js';
import type { Usage } from '../../../../src/lib/protocol/conversation.js';
import type { Json, JsonObject } from '../../../../src/lib/protocol/json.js';
import type { RequestMessage } from '../../../../src/lib/protocol/request.js';
import { SYSTEM_KEYS } from '../../../telemetry/content/request-response.js';
import { readSystemMessage } from '../../../telemetry/content/setup.js';
import { readProviderUsage } from '../../../telemetry/content/usage.js';
import { asCount, firstOf, valueAt } from '../../../telemetry/content/values.js';
import { IMPORTED } from '../../../telemetry/request/imported.js';
import { KNOWN_SETTINGS, pick } from '../../../telemetry/request/setting-names.js';
import { quote } from '../../otlp/decode/collector.js';
import { textOf } from '../../otlp/decode/json-values.js';
import type { Reading } from '../reading.js';
import { looseField, objectIn, prefixed, structured, type Value } from './fields.js';

const PARAMETERS = ['temperature', 'top_p', 'max_tokens', 'frequency_penalty', 'presence_penalty', 'seed'];
const READ_ELSEWHERE = [...SYSTEM_KEYS, 'tools', 'functions', 'model', ...PARAMETERS];

/** A record's other keys may be anything, such as a reward, so only those known to be settings count. */
const settingsOf = (record: JsonObject) =>
  pick(record, (key) => KNOWN_SETTINGS.has(key) || (key === 'text' && isJsonObject(record.text)));

export const modelOf = (record: JsonObject): string | undefined =>
  textOf(looseField(record, ['model', 'modelname', 'modelversion'])).trim() || undefined;

/** The part of a record that `callAttributes` reads. Undefined if it has none. */
export function setupOf(record: JsonObject): JsonObject | undefined {
  const [model, system] = [modelOf(record), looseField(record, ['systemprompt', 'system'])];
  const setup = {
    ...settingsOf(record),
    ...pick(record, (key) => READ_ELSEWHERE.includes(key) || key === 'toolConfig'),
    ...(model && { model }),
    ...(system && { system }),
  };
  return Object.values(setup).some((value) => value !== null) ? setup : undefined;
}

/** The attributes of each model call that was made with these settings and leading system messages. */
export function callAttributes(setup: JsonObject, inHistory: RequestMessage[]): Record<string, Value> {
  const leading = [
    ...readSystemMessage(firstOf(setup, SYSTEM_KEYS, (sent) => sent ?? undefined)),
    ...inHistory,
  ];
  const system = leading.flatMap(({ parts }) => parts);
  const isPlainPrompt = leading.length <= 1 && !leading[0]?.isDeveloper && !leading[0]?.name;
  const settings = settingsOf(setup);
  return {
    'gen_ai.request.model': textOf(setup.model) || null,
    'gen_ai.system_instructions': system.length > 0 ? system : null,
    'gen_ai.tool.definitions':
      structured(setup.tools ?? setup.functions) ?? valueAt(setup, ['toolConfig', 'tools']),
    [IMPORTED.system]: isPlainPrompt ? null : leading,
    [IMPORTED.settings]: Object.keys(settings).length > 0 ? settings : null,
    ...Object.fromEntries(PARAMETERS.map((name) => [`gen_ai.request.${name}`, setup[name]])),
  };
}

/** A record's fields as attributes of a turn, except those that `read` names. */
export function turnAttributes(record: JsonObject, read: (string | undefined)[]): Record<string, Value> {
  const { metadata = null, ...rest } = record;
  const own = pick(rest, (key) => !read.includes(key) && !READ_ELSEWHERE.includes(key));
  const given = structured(metadata) ?? null;
  const text = (...names: string[]) => textOf(looseField(record, names)) || null;
  return {
    ...prefixed('metadata.', { ...own, ...(isJsonObject(given) ? given : { value: given }) }),
    'user.id': text('userid'),
    'deployment.environment.name': text('environment'),
    'service.version': text('release'),
  };
}

const COUNT_COLUMNS = {
  input_tokens: ['inputtokens', 'prompttokens'],
  output_tokens: ['outputtokens', 'completiontokens'],
  cached_tokens: ['cachedtokens', 'cachedinputtokens'],
};

/** A count as a spreadsheet may show it, with marks between its thousands. */
function countIn(cell: Json, reading: Reading): number | null {
  const text = textOf(cell).normalize('NFKC').trim();
  const count = asCount(/^\d{1,3}([,.' ]\d{3})+$/.test(text) ? text.replace(/\D/g, '') : text);
  if (count === undefined && text) {
    reading.findings.leaveOut('Token counts that could not be read');
    reading.warnOnce(`The token count ${quote(text)} is not a whole number, so it is unknown.`, 'count');
  }
  return count ?? null;
}

/** The token counts in a provider's response, in a message, or in a row's own columns. */
export function usageOf(record: JsonObject, reading: Reading): Usage | undefined {
  const own = Object.entries(COUNT_COLUMNS).flatMap(([name, columns]) => {
    const cell = looseField(record, columns);
    return cell === undefined ? [] : [[name, countIn(cell, reading)] as const];
  });
  const holders = [
    looseField(record, ['usage', 'usagemetadata', 'tokenusage']),
    valueAt(record, ['response_metadata', 'token_usage']),
    valueAt(record, ['llm_output', 'token_usage']),
    record.metrics,
    Object.fromEntries(own),
  ];
  return holders.map((holder) => readProviderUsage(objectIn(holder))).find(Boolean);
}

export const usageAttributes = (usage: Usage | undefined): Record<string, Value> => ({
  'gen_ai.usage.input_tokens': usage?.inputTokens,
  'gen_ai.usage.output_tokens': usage?.outputTokens,
  'gen_ai.usage.cache_read.input_tokens': usage?.cachedInputTokens,
  'gen_ai.usage.cache_creation.input_tokens': usage?.cacheWriteTokens,
  'gen_ai.usage.reasoning.output_tokens': usage?.reasoningTokens,
});
