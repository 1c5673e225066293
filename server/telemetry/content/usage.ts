import type { Usage } from '../../../src/lib/protocol/conversation.js';
import type { JsonObject } from '../../../src/lib/protocol/json.js';
import { asCount, asObject, type MaybeJson } from './values.js';

/** Token counts as a library sent them. Input may or may not include the cache, and output the reasoning. */
export interface TokenCounts {
  input?: number;
  output?: number;
  cached?: number;
  cacheWrite?: number;
  reasoning?: number;
  /** What Gemini's built-in tools added to the prompt. It is in the total, but not in `input`. */
  toolInput?: number;
  total?: number;
}

/** What a library is known to leave out of its input and output counts. */
export interface Exclusions {
  cache?: boolean;
  reasoning?: boolean;
}

const COUNT_ALIASES: Record<keyof TokenCounts, string[]> = {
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
  toolInput: ['tool_use_prompt_token_count', 'toolUsePromptTokenCount', 'tool_token_count'],
  total: ['total_tokens', 'totalTokens', 'total_token_count', 'totalTokenCount'],
};

/** Creates a reader for the token counts under any of `prefixes`. It tries every known alias. */
export function countReader(...prefixes: string[]): (source: JsonObject) => TokenCounts {
  const keys = (name: keyof TokenCounts) =>
    prefixes.flatMap((prefix) => COUNT_ALIASES[name].map((key) => prefix + key));
  const names = Object.keys(COUNT_ALIASES) as (keyof TokenCounts)[];
  const aliases = new Map(
    names.flatMap((name) => keys(name).map((key, rank) => [key, { name, rank }] as const)),
  );
  // This runs for every span, and most have far fewer attributes than there are aliases.
  return (source) => {
    const counts: TokenCounts = {};
    const ranks: TokenCounts = {};
    for (const key in source) {
      const alias = aliases.get(key);
      const count = alias && asCount(source[key]);
      if (!alias || count === undefined || alias.rank > (ranks[alias.name] ?? Infinity)) continue;
      counts[alias.name] = count;
      ranks[alias.name] = alias.rank;
    }
    return counts;
  };
}

export const readCounts = countReader('');

/**
 * Normalises counts so that input includes cached tokens and output includes reasoning. Those are added when
 * the library is known to exclude them, when the total only adds up with them, or when they exceed the count
 * that should contain them. What the total still has over is taken for thinking, which Gemini reports nowhere
 * else on some of its APIs.
 */
export function toUsage(counts: TokenCounts, excludes: Exclusions = {}): Usage | undefined {
  const { output, cached, cacheWrite, reasoning = 0, toolInput = 0, total } = counts;
  const input = counts.input === undefined ? undefined : counts.input + toolInput;
  if (input === undefined && output === undefined) return undefined;
  const cache = (cached ?? 0) + (cacheWrite ?? 0);
  const surplus = total === undefined ? undefined : total - (input ?? 0) - (output ?? 0);
  const isLeftOut = (part: number, whole: number, known = false) =>
    known || part > whole || surplus === part || surplus === cache + reasoning;
  const usage = {
    inputTokens: input === undefined ? null : input + (isLeftOut(cache, input, excludes.cache) ? cache : 0),
    cachedInputTokens: cached ?? null,
    cacheWriteTokens: cacheWrite ?? null,
    outputTokens:
      output === undefined
        ? null
        : output + (isLeftOut(reasoning, output, excludes.reasoning) ? reasoning : 0),
    reasoningTokens: counts.reasoning ?? null,
  };
  if (total === undefined || usage.inputTokens === null || usage.outputTokens === null) return usage;
  const inferredTokens = total - usage.inputTokens - usage.outputTokens;
  if (inferredTokens <= 0) return usage;
  return {
    ...usage,
    outputTokens: usage.outputTokens + inferredTokens,
    reasoningTokens: reasoning || inferredTokens,
    inferredTokens,
  };
}

/** Claude's output always includes its thinking, so what only its total holds is the cached part of the input. */
export function usageForModel(usage: Usage, model: string | undefined): Usage {
  const { inputTokens, cachedInputTokens, outputTokens, inferredTokens } = usage;
  if (!inferredTokens || !/claude/i.test(model ?? '')) return usage;
  return {
    ...usage,
    inputTokens: (inputTokens ?? 0) + inferredTokens,
    cachedInputTokens: (cachedInputTokens ?? 0) + inferredTokens,
    outputTokens: (outputTokens ?? 0) - inferredTokens,
    reasoningTokens: null,
  };
}

/** Reads the `usage` object of a provider's own response. */
export function readProviderUsage(value: MaybeJson): Usage | undefined {
  const usage = asObject(value);
  const details = Object.entries(usage).flatMap(([key, inner]) =>
    Object.entries(asObject(inner)).map(([name, count]) => [`${key}.${name}`, count] as const),
  );
  return toUsage(readCounts({ ...usage, ...Object.fromEntries(details) }), {
    cache: 'input_tokens' in usage && 'cache_read_input_tokens' in usage,
    reasoning: 'thoughts_token_count' in usage || 'thoughtsTokenCount' in usage,
  });
}
