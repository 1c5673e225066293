import { createContext } from 'svelte';
import { api, apiUrl, messageOf } from '$lib/client/api.js';
import type { ApiUrl, BodyOf } from '$lib/client/route-types.js';
import { Resource } from '$lib/client/resource.svelte.js';
import type { CheckRequest, CheckResult, SettingsPatch, SettingsView } from '$lib/protocol/settings-view.js';

export type Collection = 'agents' | 'providers' | 'prices';

export type EntryInput = BodyOf<'put', ApiUrl<`/api/settings/${Collection}/:id`>>;

/** Holds the live settings, and saves changes to them. */
export class SettingsEditor {
  readonly resource = new Resource((signal) => api.get('/api/settings', {}, signal)).refreshOn('settings');

  /** The model lists fetched from providers so far, by provider id. */
  fetchedModels = $state<Record<string, string[]>>({});

  /** Use this only in components that render after the settings have loaded. */
  get view(): SettingsView {
    return this.resource.value!;
  }

  /** Nothing can be saved over a file with a mistake in it. */
  get locked(): boolean {
    return this.view.locked;
  }

  /**
   * Fetches models from each provider whose setting names none. They are only suggestions, so a failure keeps the
   * defaults.
   */
  fetchModels(): void {
    for (const { id, input } of this.view.providers) {
      if (input.models || input.deployments || Object.hasOwn(this.fetchedModels, id)) continue;
      api.get(apiUrl('/api/settings/providers/:id/models', { id })).then(
        ({ models }) => (this.fetchedModels[id] = models),
        () => {},
      );
    }
  }

  async put(collection: Collection, id: string, input: EntryInput): Promise<void> {
    // The id goes into the address, where a browser would drop "." or "..".
    if (/^\.{0,2}$/.test(id.trim())) {
      throw new Error(
        `${collection === 'prices' ? 'Model' : 'Id'} must not be ${id.trim() ? 'only dots' : 'empty'}.`,
      );
    }
    this.fetchedModels = {};
    this.resource.set(await api.put(apiUrl(`/api/settings/${collection}/:id`, { id }), input));
  }

  async remove(collection: Collection, id: string): Promise<void> {
    this.resource.set(await api.delete(apiUrl(`/api/settings/${collection}/:id`, { id })));
  }

  async patch(changes: SettingsPatch): Promise<void> {
    this.resource.set(await api.patch('/api/settings', changes));
  }
}

export const [getSettings, setSettings] = createContext<SettingsEditor>();

/** The state of a "Test" button. */
export class Check {
  running = $state(false);
  result = $state.raw<CheckResult | null>(null);

  async run(request: CheckRequest): Promise<void> {
    this.running = true;
    this.result = null;
    this.result = await api
      .post('/api/settings/test', request)
      .catch((error: unknown) => ({ ok: false, message: messageOf(error) }));
    this.running = false;
  }
}

/** The state of a form's save request. */
export class Submission {
  busy = $state(false);
  error = $state<string | null>(null);

  /** Returns whether the save succeeded. */
  async run(save: () => Promise<void>): Promise<boolean> {
    this.busy = true;
    this.error = null;
    await save().catch((error: unknown) => (this.error = messageOf(error).replace(/^(Body|Settings): /, '')));
    this.busy = false;
    return this.error === null;
  }
}
