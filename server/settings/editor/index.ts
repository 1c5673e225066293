import type { AgentExchange } from '../../../src/lib/protocol/agents.js';
import type { Price, Settings } from '../../../src/lib/protocol/settings.js';
import type {
  AgentInput,
  CheckRequest,
  CheckResult,
  ProviderInput,
  RedactionPreview,
  SettingsPatch,
  SettingsView,
} from '../../../src/lib/protocol/settings-view.js';
import type { Agents } from '../../agents/index.js';
import type { ProviderModels } from '../../providers/index.js';
import { createRedactor } from '../../redaction/redactor.js';
import type { TelemetryStore } from '../../store/telemetry-store.js';
import { found } from '../../util/errors.js';
import type { SettingsStore } from '../settings-store.js';
import { runCheck } from './checks.js';
import { withAgent, withPrice, withProvider } from './edits.js';
import { previewRedaction } from './redaction-preview.js';
import { viewSettings } from './view.js';

export interface SettingsEditorDeps {
  settings: SettingsStore;
  agents: Agents;
  models: ProviderModels;
  telemetry: Pick<TelemetryStore, 'facets' | 'session' | 'sessions' | 'records'>;
}

export interface AgentTest {
  message: string;
  /** The session that fills the placeholders. */
  sessionId?: string;
  input?: AgentInput;
}

/** Shows, changes and tests the settings for the API. A setter given null removes the entry. */
export class SettingsEditor {
  readonly #deps: SettingsEditorDeps;

  constructor(deps: SettingsEditorDeps) {
    this.#deps = deps;
  }

  view(): SettingsView {
    return viewSettings(this.#deps);
  }

  async patch(changes: SettingsPatch): Promise<SettingsView> {
    // Building the redactor rejects any pattern that does not compile.
    await createRedactor(changes.redact);
    return this.#save((current) => ({ ...current, ...changes }));
  }

  previewRedaction(redact: Settings['redact']): Promise<RedactionPreview> {
    return previewRedaction(this.#deps.telemetry, { ...this.#deps.settings.current, redact });
  }

  setAgent(id: string, input: AgentInput | null): Promise<SettingsView> {
    return this.#save((current) => withAgent(current, id, input && { id, ...input }));
  }

  setProvider(id: string, input: ProviderInput | null): Promise<SettingsView> {
    return this.#save((current) =>
      withProvider(current, id, input && { id, ...input }, this.#deps.models.env),
    );
  }

  setPrice(model: string, price: Price | null): Promise<SettingsView> {
    return this.#save((current) => withPrice(current, model, price));
  }

  async fetchModels(providerId: string): Promise<string[]> {
    const { models } = this.#deps;
    const provider = models.providers().find(({ id }) => id === providerId);
    return models.fetchModels(found(provider, `provider "${providerId}"`));
  }

  check(request: CheckRequest): Promise<CheckResult> {
    return runCheck(this.#deps, request);
  }

  /** Sends an agent one message: as `input` sets it up, or else as it is saved. */
  async testAgent(id: string, { message, sessionId, input }: AgentTest): Promise<AgentExchange> {
    const { agents, telemetry } = this.#deps;
    const saved = agents.configured().find(({ setting }) => setting.id === id)?.setting;
    const setting = input ? { id, ...input } : found(saved, `agent "${id}"`);
    const recording = sessionId ? found(await telemetry.session(sessionId), `session "${sessionId}"`) : null;
    return agents.exchange(setting, { message, recording });
  }

  async #save(change: (current: Settings) => Settings): Promise<SettingsView> {
    await this.#deps.settings.update(change);
    return this.view();
  }
}
