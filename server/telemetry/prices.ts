import { isDeepStrictEqual } from 'node:util';
import type { ModelPrice, PriceCalculation } from '@pydantic/genai-prices';
import { LRUCache } from 'lru-cache';
import type { Usage } from '../../src/lib/protocol/conversation.js';
import type { Price } from '../../src/lib/protocol/settings.js';

export interface CallDetails {
  /** The model that answered, which is often a dated version of the one requested. */
  responseModel?: string | null;
  /** When the call was made, since prices change. Now by default. */
  at?: Date;
  /** Such as `flex` or `priority`. Leave it out for the standard tier. */
  serviceTier?: string;
}

/** The cost of one call in dollars, or null if its model has no known price on its tier. */
export type Pricer = (
  model: string | null,
  provider: string | null,
  usage: Usage,
  details?: CallDetails,
) => number | null;

const MAX_CACHED_RATES = 5000;
const MAX_MODEL_NAME_LENGTH = 200;
const HALF_HOUR_MS = 30 * 60_000;
const BEDROCK_ID = /^(?:[a-z]{2,6}\.)?(?:anthropic|amazon|meta|mistral|cohere|ai21|deepseek)\./;
/** These providers run models locally, so hosted prices do not apply. */
const LOCAL_PROVIDER = /^(?:ollama|lm-?studio|llama\.?cpp|vllm)/;
/**
 * Many hosts serve open-weight models, so the name alone does not determine the price. The pattern excludes
 * the names that the models' makers use on their own APIs.
 */
const OPEN_WEIGHTS =
  /deepseek-(?!chat|reasoner)|llama|qwen|qwq|gemma|gpt-oss|phi-?\d|glm|kimi|minimax|granite|nemotron|command-r|stral(?!.*-(?:latest|\d{4})$)/i;
const DATE_SUFFIX = /-(?:\d{4}-\d{2}-\d{2}|\d{8})$/;

/** These charge half on their flex tier. The table lists that for only some of their models. */
const HALF_PRICE_FLEX = ['openai', 'google'];

/** A call's cost as a function of its usage. */
type Tariff = (usage: Usage) => number;

/** A model's name, followed by that name with each leading `provider/` removed in turn. */
function aliasesOf(model: string): string[] {
  const segments = model.split('/');
  return segments.map((_, index) => segments.slice(index).join('/'));
}

const toRates = (price: Price): ModelPrice => ({
  input_mtok: price.input,
  cache_read_mtok: price.cachedInput,
  cache_write_mtok: price.cacheWrite,
  output_mtok: price.output,
});

function costOf(rates: ModelPrice, usage: Usage): number {
  const cached = usage.cachedInputTokens ?? 0;
  const written = usage.cacheWriteTokens ?? 0;
  const reasoning = usage.reasoningTokens ?? 0;
  const input = Math.max(usage.inputTokens ?? 0, cached + written);
  const output = Math.max(usage.outputTokens ?? 0, reasoning);
  // A long prompt moves every token of the call to a more expensive tier.
  const rate = (key: string) => {
    const price = rates[key];
    if (typeof price !== 'object') return price;
    return price.tiers.findLast((tier) => input > tier.start)?.price ?? price.base;
  };
  const inputRate = rate('input_mtok') ?? 0;
  const outputRate = rate('output_mtok') ?? 0;
  const perMillion =
    (input - cached - written) * inputRate +
    cached * (rate('cache_read_mtok') ?? inputRate) +
    written * (rate('cache_write_mtok') ?? inputRate) +
    (output - reasoning) * outputRate +
    reasoning * (rate('output_reasoning_mtok') ?? outputRate);
  return perMillion / 1e6 + (rate('requests_kcount') ?? 0) / 1000;
}

/** Creates a pricer that tries the prices in the settings, then the table of `@pydantic/genai-prices`. */
export async function createPricer(prices: Record<string, Price> = {}): Promise<Pricer> {
  const { calcPrice } = await import('@pydantic/genai-prices');
  const configured = new Map(Object.entries(prices));
  const cache = new LRUCache<string, Tariff | false>({ max: MAX_CACHED_RATES });

  function fromSettings(models: string[], provider: string | null, suffix = ''): ModelPrice | undefined {
    const names = models.flatMap((model) => [`${provider}/${model}`, ...aliasesOf(model)]);
    const price = [...names, ...names.map((name) => name.replace(DATE_SUFFIX, ''))]
      .map((name) => configured.get(name + suffix))
      .find(Boolean);
    return price && toRates(price);
  }

  function fromTable(
    models: string[],
    provider: string | null,
    timestamp: Date,
  ): PriceCalculation | undefined {
    if (LOCAL_PROVIDER.test(provider ?? '')) return undefined;
    for (const model of models) {
      const [prefix] = model.includes('/') ? model.split('/') : [];
      if (LOCAL_PROVIDER.test(prefix ?? '')) return undefined;
      for (const name of aliasesOf(model)) {
        // Frameworks often name themselves as the provider, so the model's name alone is tried too.
        const providers = [BEDROCK_ID.test(name) ? 'aws' : provider, prefix].filter((id) => id != null);
        // Libraries report "openai" for any server with an OpenAI-compatible API.
        const hosts = providers.filter((id) => !id.startsWith('openai'));
        for (const providerId of OPEN_WEIGHTS.test(name) ? hosts : [...providers, undefined]) {
          const found = calcPrice({}, name, { providerId, timestamp });
          if (found) return found;
        }
      }
    }
    return undefined;
  }

  /** How many times the standard price a tier costs, if that is known. */
  function tierFactor({ model, provider }: PriceCalculation, tier: string, at: Date): Tariff | undefined {
    const priceContext: Record<string, string> =
      tier === 'batch' ? { processing: tier } : { service_tier: tier };
    const variant = model.price_variants?.find(({ when }) => isDeepStrictEqual(when, priceContext));
    if (!variant) return tier === 'flex' && HALF_PRICE_FLEX.includes(provider.id) ? () => 0.5 : undefined;
    // The table dates a tier's rates from the day they were checked, so an earlier call takes that day's ratio.
    const since = variant.constraint?.type === 'start_date' ? Date.parse(variant.constraint.start_date) : 0;
    const options = { providerId: provider.id, timestamp: new Date(Math.max(since, at.getTime())) };
    const standard = calcPrice({}, model.id, options)?.model_price;
    const tiered = calcPrice({}, model.id, { ...options, priceContext })?.model_price;
    return standard && tiered && ((usage) => costOf(tiered, usage) / (costOf(standard, usage) || 1));
  }

  function tariffOf(models: string[], provider: string | null, at: Date, tier?: string): Tariff | undefined {
    const own = fromSettings(models, provider, tier && `:${tier}`);
    if (own) return (usage) => costOf(own, usage);
    const listed = fromTable(models, provider, at);
    if (!listed) return undefined;
    const rates = fromSettings(models, provider) ?? listed.model_price;
    const factor = tier ? tierFactor(listed, tier, at) : () => 1;
    return factor && ((usage) => costOf(rates, usage) * factor(usage));
  }

  return (model, provider, usage, { responseModel, at = new Date(), serviceTier } = {}) => {
    if (usage.inputTokens === null && usage.outputTokens === null) return null;
    const period = Math.floor(at.getTime() / HALF_HOUR_MS);
    const key = JSON.stringify([model, responseModel, provider, serviceTier, period]);
    let tariff = cache.get(key);
    if (tariff === undefined) {
      const models = [responseModel, model].flatMap((name) =>
        name && name.length <= MAX_MODEL_NAME_LENGTH ? [name] : [],
      );
      tariff = tariffOf(models, provider, at, serviceTier) ?? false;
      cache.set(key, tariff);
    }
    return tariff ? tariff(usage) : null;
  };
}
