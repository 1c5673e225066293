import type { Agents } from '../../agents/agent.js';
import type { Models } from '../../agents/models.js';
import type { SettingsStore } from '../../store/settings-store.js';
import type { TelemetryStore } from '../../store/telemetry-store.js';
import type { Route } from '../route.js';

export function agentRoutes(_parts: {
  agents: Agents;
  models: Models;
  settings: SettingsStore;
  telemetry: TelemetryStore;
}): Route[] {
  return [];
}
