import type { SettingsStore } from '../../store/settings-store.js';
import type { TelemetryStore } from '../../store/telemetry-store.js';
import type { Route } from '../route.js';

export function telemetryRoutes(_parts: { telemetry: TelemetryStore; settings: SettingsStore }): Route[] {
  return [];
}
