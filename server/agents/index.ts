import type { AgentSetting } from '../../src/lib/protocol/settings.js';
import type { SettingsStore } from '../store/settings-store.js';
import type { TelemetryStore } from '../store/telemetry-store.js';
import type { Agents } from './agent.js';
import type { Models } from './models.js';

export function createModels(_settings: SettingsStore): Models {
  return { list: () => [], analysis: () => null, embedder: () => null };
}

export interface AgentParts {
  settings: SettingsStore;
  models: Models;
  telemetry: TelemetryStore;
  /** Agents named on the command line, which come before those in the settings. */
  given: () => AgentSetting[];
  /** The name of the Town agent that is assumed at localhost:3100 when no other is set. */
  defaultName: string;
  /** The data folder, under which arms get their working folders. */
  workRoot: string;
  otlpUrl: () => string | null;
}

export function createAgents(_parts: AgentParts): Agents {
  return { list: () => [], close: async () => {} } as unknown as Agents;
}
