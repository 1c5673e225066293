import type { Usage } from '../../../src/lib/protocol/conversation.js';
import type { JsonObject } from '../../../src/lib/protocol/json.js';
import { asCount, asObject, firstOf, type Sent } from './values.js';

/** Token counts as a library sent them, before it is known what includes what. */
export interface Counts {
  input?: number;
  output?: number;
  cached?: number;
  cacheWrite?: number;
  reasoning?: number;
  total?: number;
}

/** What a library is known to leave out of its input and output counts. */
export interface Exclusions {
  cache?: boolean;
  reasoning?: boolean;
}

const SPELLINGS: Record<keyof Counts, string[]> = {
  input: [
    'input_tokens',
    'prompt_tokens',
    'inputTokens',
    'promptTokens',
    'prompt_token_count',
    'promptTokenCount',
  ],
  output: [
    'output_tokens',
    'completion_tokens',
    'outputTokens',
    'completionTokens',
    'candidates_token_count',
    'candidatesTokenCount',
  ],
  cached: [
    'cache_read.input_tokens',
    'cache_read_input_tokens',
    'cache_read_tokens',
    'cached_tokens',
    'cached_input_tokens',
    'input_tokens.cached',
    'input_cached_tokens',
    'input_tokens_details.cached_tokens',
    'prompt_tokens_details.cached_tokens',
    'input_token_details.cache_read',
    'details.cache_read_tokens',
    'cachedInputTokens',
    'inputTokenDetails.cacheReadTokens',
    'cached_content_token_count',
    'cachedContentTokenCount',
  ],
  cacheWrite: [
    'cache_creation.input_tokens',
    'cache_write.input_tokens',
    'cache_creation_input_tokens',
    'cache_write_input_tokens',
    'cache_creation_tokens',
    'cache_write_tokens',
    'input_token_details.cache_creation',
    'details.cache_write_tokens',
    'inputTokenDetails.cacheWriteTokens',
  ],
  reasoning: [
    'reasoning.output_tokens',
    'reasoning_tokens',
    'output_tokens.reasoning',
    'output_reasoning_tokens',
    'output_tokens_details.reasoning_tokens',
    'completion_tokens_details.reasoning_tokens',
    'output_token_details.reasoning',
    'details.reasoning_tokens',
    'reasoningTokens',
    'outputTokenDetails.reasoningTokens',
    'thoughts_token_count',
    'thoughtsTokenCount',
  ],
  total: ['total_tokens', 'totalTokens', 'total_token_count', 'totalTokenCount'],
};

/** Makes a reader of the counts under any of `prefixes`, in every spelling that is in use. */
export function countReader(...prefixes: string[]): (source: JsonObject) => Counts {
  const keys = (name: keyof Counts) =>
    prefixes.flatMap((prefix) => SPELLINGS[name].map((key) => prefix + key));
  const names = Object.keys(SPELLINGS) as (keyof Counts)[];
  const spellings = names.map((name) => [name, keys(name)] as const);
  return (source) => {
    const counts: Counts = {};
    for (const [name, spelled] of spellings) counts[name] = firstOf(source, spelled, asCount);
    return counts;
  };
}

export const readCounts = countReader('');

/**
 * Makes input include cached tokens and output include reasoning. A part is added when the library is known
 * to exclude it, when the total only adds up with it, or when it exceeds the count that should hold it.
 */
export function toUsage(counts: Counts, excludes: Exclusions = {}): Usage | undefined {
  const { input, output, cached, cacheWrite, reasoning = 0, total } = counts;
  if (input === undefined && output === undefined) return undefined;
  const cache = (cached ?? 0) + (cacheWrite ?? 0);
  const beyond = total === undefined ? undefined : total - (input ?? 0) - (output ?? 0);
  const isLeftOut = (part: number, whole: number, known = false) =>
    known || part > whole || beyond === part || beyond === cache + reasoning;
  return {
    inputTokens: input === undefined ? null : input + (isLeftOut(cache, input, excludes.cache) ? cache : 0),
    cachedInputTokens: cached ?? null,
    cacheWriteTokens: cacheWrite ?? null,
    outputTokens:
      output === undefined
        ? null
        : output + (isLeftOut(reasoning, output, excludes.reasoning) ? reasoning : 0),
    reasoningTokens: counts.reasoning ?? null,
  };
}

/** The `usage` object of a provider's own response. */
export function readProviderUsage(value: Sent): Usage | undefined {
  const usage = asObject(value);
  const details = Object.entries(usage).flatMap(([key, inner]) =>
    Object.entries(asObject(inner)).map(([name, count]) => [`${key}.${name}`, count] as const),
  );
  return toUsage(readCounts({ ...usage, ...Object.fromEntries(details) }), {
    cache: 'input_tokens' in usage && 'cache_read_input_tokens' in usage,
    reasoning: 'thoughts_token_count' in usage || 'thoughtsTokenCount' in usage,
  });
}
