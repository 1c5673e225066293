import { randomUUID } from 'node:crypto';
import type { EmbeddingModelV3, LanguageModelV3 } from '@ai-sdk/provider';
import type { ProviderApi } from '../../src/lib/protocol/request.js';
import { AppError } from '../util/errors.js';
import type { ModelRef, Provider } from './catalogue.js';
import { MADE_UP_ID } from './sent-request.js';

/** A dummy key, which stops the SDK from looking for one in the environment. `Credentials.authorize` replaces it. */
const NO_KEY = 'none';

export interface SdkModels {
  language(): LanguageModelV3;
  embedding(): EmbeddingModelV3;
}

/** Azure's portal gives the endpoint alone, and its samples give it with `/openai` or `/openai/v1`. */
export const azureRoot = ({ baseUrl }: Provider): string =>
  `${baseUrl.replace(/(\/openai)?(\/v1)?$/, '')}/openai`;

/** Without a project, this is Vertex's express mode. */
function vertexRoot({ baseUrl, project, region }: Provider, publisher: string): string {
  const root = baseUrl.replace(/\/publishers\/.*$/, '');
  const versioned = /\/v1\w*(\/|$)/.test(root) ? root : `${root}/v1`;
  const place = project && !root.includes('/projects/') ? `/projects/${project}/locations/${region}` : '';
  return `${versioned}${place}/publishers/${publisher}`;
}

async function loadAzure(
  { provider, model }: ModelRef,
  api: ProviderApi,
  fetch: typeof globalThis.fetch,
): Promise<SdkModels> {
  const { createAzure } = await import('@ai-sdk/azure');
  const { apiVersion } = provider;
  const root = azureRoot(provider);
  const sdk = createAzure({
    apiKey: NO_KEY,
    baseURL: apiVersion ? root : `${root}/v1`,
    apiVersion,
    useDeploymentBasedUrls: Boolean(apiVersion),
    // Azure's dated API versions have no deployment in the path of the Responses API.
    fetch: (url, init) => fetch(String(url).replace(/\/deployments\/[^/]+(?=\/responses\?)/, ''), init),
  });
  return {
    language: () => (api === 'openai-responses' ? sdk.responses(model) : sdk.chat(model)),
    embedding: () => sdk.embeddingModel(model),
  };
}

/** Loads only the SDK that this provider needs. The SDK builds the URLs and parses the responses. */
export async function loadSdk(
  ref: ModelRef,
  api: ProviderApi,
  fetch: typeof globalThis.fetch,
): Promise<SdkModels> {
  const { provider, model } = ref;
  const options = { baseURL: provider.baseUrl, apiKey: NO_KEY, fetch };
  const noEmbedding = () => {
    throw new AppError('invalid', `${provider.id} has no embedding models. Choose another provider.`);
  };
  switch (provider.kind) {
    case 'openai':
    case 'openai-compatible': {
      if (api === 'openai-responses') {
        const sdk = (await import('@ai-sdk/openai')).createOpenAI(options);
        return { language: () => sdk.responses(model), embedding: () => sdk.embeddingModel(model) };
      }
      // Unlike OpenAI's own SDK, this one reads the reasoning that other servers add to Chat Completions.
      const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
      const sdk = createOpenAICompatible({ ...options, name: 'openaiCompatible', includeUsage: true });
      return { language: () => sdk.chatModel(model), embedding: () => sdk.embeddingModel(model) };
    }
    case 'anthropic': {
      const sdk = (await import('@ai-sdk/anthropic')).createAnthropic(options);
      return { language: () => sdk.messages(model), embedding: noEmbedding };
    }
    case 'google': {
      const sdk = (await import('@ai-sdk/google')).createGoogleGenerativeAI({
        ...options,
        generateId: () => MADE_UP_ID + randomUUID().slice(0, 8),
      });
      return { language: () => sdk.chat(model), embedding: () => sdk.embeddingModel(model) };
    }
    case 'azure':
      return loadAzure(ref, api, fetch);
    case 'bedrock': {
      const { createAmazonBedrock } = await import('@ai-sdk/amazon-bedrock');
      const sdk = createAmazonBedrock({ ...options, region: provider.region });
      return { language: () => sdk.languageModel(model), embedding: () => sdk.embeddingModel(model) };
    }
    case 'vertex': {
      if (api === 'anthropic') {
        const sdk = (await import('@ai-sdk/google-vertex/anthropic')).createVertexAnthropic({
          baseURL: `${vertexRoot(provider, 'anthropic')}/models`,
          generateAuthToken: async () => NO_KEY,
          fetch,
        });
        return { language: () => sdk.languageModel(model), embedding: noEmbedding };
      }
      const { createVertex } = await import('@ai-sdk/google-vertex');
      const sdk = createVertex({ ...options, baseURL: vertexRoot(provider, 'google') });
      return { language: () => sdk.languageModel(model), embedding: () => sdk.embeddingModel(model) };
    }
  }
}
