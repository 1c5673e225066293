import type { EmbeddingModelV3, LanguageModelV3, SharedV3ProviderOptions } from '@ai-sdk/provider';
import { Fault } from '../../common/errors.js';
import type { ModelRef } from './catalogue.js';

/** Without a key, an SDK would look for one in the environment. Local servers often need none. */
const NO_KEY = 'none';

const THINKING_BUDGETS: Record<string, number> = {
  none: 0,
  minimal: 512,
  low: 1024,
  medium: 8192,
  high: 24_576,
};

export interface SdkModels {
  language(): LanguageModelV3;
  embedding(): EmbeddingModelV3;
}

/** Loads only the SDK that this provider needs. */
export async function loadSdk(
  { provider, model }: ModelRef,
  key: string | undefined,
  fetch: typeof globalThis.fetch,
): Promise<SdkModels> {
  const options = { baseURL: provider.baseUrl, apiKey: key ?? NO_KEY, fetch };
  switch (provider.kind) {
    case 'openai': {
      const sdk = (await import('@ai-sdk/openai')).createOpenAI(options);
      return { language: () => sdk.chat(model), embedding: () => sdk.embeddingModel(model) };
    }
    case 'anthropic': {
      const sdk = (await import('@ai-sdk/anthropic')).createAnthropic(options);
      const embedding = () => {
        throw new Fault('invalid', `${provider.id} has no embedding models. Choose another provider.`);
      };
      return { language: () => sdk.messages(model), embedding };
    }
    case 'google': {
      const sdk = (await import('@ai-sdk/google')).createGoogleGenerativeAI(options);
      return { language: () => sdk.chat(model), embedding: () => sdk.embeddingModel(model) };
    }
    case 'openai-compatible': {
      const sdk = (await import('@ai-sdk/openai-compatible')).createOpenAICompatible({
        ...options,
        name: 'openaiCompatible',
        apiKey: key,
        includeUsage: true,
        supportsStructuredOutputs: true,
      });
      return { language: () => sdk.chatModel(model), embedding: () => sdk.embeddingModel(model) };
    }
  }
}

/** A reasoning effort in each SDK's own words. Strict schemas are off, since they forbid optional fields. */
export function providerOptions({ provider, model }: ModelRef, effort?: string): SharedV3ProviderOptions {
  switch (provider.kind) {
    case 'openai':
      return { openai: { reasoningEffort: effort, strictJsonSchema: false } };
    case 'openai-compatible':
      return { openaiCompatible: { reasoningEffort: effort, strictJsonSchema: false } };
    case 'anthropic':
      return { anthropic: { effort } };
    case 'google': {
      if (effort === undefined) return {};
      const thinkingBudget = model.startsWith('gemini-2') ? THINKING_BUDGETS[effort] : undefined;
      const depth = thinkingBudget === undefined ? { thinkingLevel: effort } : { thinkingBudget };
      return { google: { thinkingConfig: { ...depth, includeThoughts: thinkingBudget !== 0 } } };
    }
  }
}
