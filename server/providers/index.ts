import { Channel } from '../util/channel.js';
import { messageOf } from '../util/errors.js';
import type { SettingsStore } from '../settings/settings-store.js';
import { unavailable } from '../util/failures.js';
import { withinSeconds } from '../util/timeouts.js';
import type { AnalysisModel, Embedder, Models } from './models.js';
import { embed, generateObject } from './generate.js';
import { fullName, providersOf, type Environment, type ModelRef, type Provider } from './catalogue.js';
import type { Connection } from './connection.js';
import { resolveModel } from './resolve.js';

export const LIST_TIMEOUT_SECONDS = 10;
const LIST_CACHE_MS = 10 * 60_000;
/** Vendors also list models that are not chat models. */
const NOT_FOR_CHAT =
  /embed|whisper|tts|dall-e|moderation|imagen|image|veo|sora|realtime|transcribe|audio|babbage|davinci|aqa/i;

export const isForChat = (model: string): boolean => !NOT_FOR_CHAT.test(model);

const listKey = ({ id, kind, baseUrl, keyVariable }: Provider) =>
  JSON.stringify([id, kind, baseUrl, keyVariable]);

export interface ProviderModelsDeps {
  settings: Pick<SettingsStore, 'current'>;
  env: Environment;
}

/** Lists, resolves and connects to the models of all configured providers. */
export class ProviderModels implements Models {
  /** The last model list fetched from each provider. */
  readonly #lists = new Map<string, { names: string[]; at: number }>();
  readonly #settings: ProviderModelsDeps['settings'];
  readonly env: Environment;
  /** A provider's list has been fetched. */
  readonly listed = new Channel<{ key: string; names: string[] }>();

  constructor({ settings, env }: ProviderModelsDeps) {
    this.listed.subscribe(({ key, names }) => this.#lists.set(key, { names, at: Date.now() }));
    this.env = env;
    this.#settings = settings;
  }

  providers(): Provider[] {
    return providersOf(this.#settings.current.providers ?? [], this.env);
  }

  list(): string[] {
    return this.providers().flatMap((provider) =>
      this.offered(provider).map((model) => fullName({ provider, model })),
    );
  }

  /**
   * The models named in the provider's setting. Falls back to the chat models last fetched, then to the suggested
   * ones.
   */
  offered(provider: Provider): string[] {
    const listed = provider.listsModels
      ? undefined
      : this.#lists.get(listKey(provider))?.names.filter(isForChat);
    if (!listed?.length) return provider.models;
    return [...new Set([...provider.models.filter((model) => listed.includes(model)), ...listed])];
  }

  /** Fetches a provider's model list and caches it. */
  async fetchModels(provider: Provider): Promise<string[]> {
    const { listModels } = await import('./list-models.js');
    const connection = await this.connect({ provider: { ...provider, retries: 0 }, model: '' });
    const names = await withinSeconds(LIST_TIMEOUT_SECONDS, provider.id, undefined, (signal) =>
      listModels(connection, signal),
    );
    this.listed.publish({ key: listKey(provider), names });
    return names;
  }

  /**
   * Like `list`, but first refreshes the list of each provider whose setting names no models. A failed fetch keeps the
   * old list.
   */
  async suggest(): Promise<string[]> {
    const isExpired = (provider: Provider) =>
      !provider.listsModels && Date.now() - (this.#lists.get(listKey(provider))?.at ?? 0) > LIST_CACHE_MS;
    const refresh = (provider: Provider) =>
      this.fetchModels(provider).catch(() => {
        const key = listKey(provider);
        this.#lists.set(key, { names: this.#lists.get(key)?.names ?? [], at: Date.now() });
      });
    await Promise.all(this.providers().filter(isExpired).map(refresh));
    return this.list();
  }

  /** Throws an `invalid` error if no provider offers the model. `recordedBy` is the provider named in the telemetry. */
  resolve(name: string, recordedBy?: string | null): ModelRef {
    return resolveModel(name, this.providers(), recordedBy);
  }

  async connect(model: string | ModelRef): Promise<Connection> {
    const { Connection } = await import('./connection.js');
    try {
      return new Connection(typeof model === 'string' ? this.resolve(model) : model, this.env);
    } catch (error) {
      throw unavailable(messageOf(error));
    }
  }

  analysis(name = this.#settings.current.analysis?.model): AnalysisModel | null {
    if (!name) return null;
    return { name, generate: async (request) => generateObject(await this.connect(name), request) };
  }

  embedder(name = this.#settings.current.analysis?.embeddingModel): Embedder | null {
    if (!name) return null;
    return { name, embed: async (texts, signal) => embed(await this.connect(name), texts, signal) };
  }
}

export function createModels(
  settings: Pick<SettingsStore, 'current'>,
  env: Environment = process.env,
): ProviderModels {
  return new ProviderModels({ settings, env });
}
