import { Channel } from '../../../common/channel.js';
import type { SettingsStore } from '../../settings-store.js';
import type { TelemetryStore } from '../../telemetry-store.js';

export async function openTelemetryStore(_options: {
  path: string;
  settings: SettingsStore;
}): Promise<TelemetryStore> {
  return { changes: new Channel(), close: async () => {} } as unknown as TelemetryStore;
}
