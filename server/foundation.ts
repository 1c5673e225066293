import type { Notice } from '../src/lib/protocol/notices.js';
import { agentSettings } from './agents/registry.js';
import type { Bus } from './cluster/bus.js';
import { LocalBus } from './cluster/local-bus.js';
import { redactorFor } from './redaction/redactor.js';
import { fromSettings, SettingsFile, type SettingsStore } from './settings/settings-store.js';
import type { DataFolder } from './store/data-folder.js';
import { DiskReserve } from './store/disk-reserve.js';
import { openStores, type Stores } from './store/open-stores.js';
import { openTelemetryStore } from './ingest/pipeline/open.js';
import type { TelemetryStore } from './store/telemetry-store.js';
import { Channel } from './util/channel.js';
import type { ServiceUrls } from './util/service-url.js';

/** Registers a service for shutdown, and returns it. Services close in the reverse order of their creation. */
export type Owned = <Service extends { close(): unknown }>(service: Service) => Service;

export interface FoundationOptions extends ServiceUrls {
  folder: DataFolder;
}

/** What every service rests on. */
export interface Foundation {
  bus: Bus;
  stores: Stores;
  telemetry: TelemetryStore;
  settings: SettingsStore;
  notices: Channel<Notice>;
  redactor: () => ReturnType<typeof redactorFor>;
  reserve: DiskReserve;
}

/** Opens the settings and the databases. */
export async function openFoundation(options: FoundationOptions, owned: Owned): Promise<Foundation> {
  const { folder, databaseUrl } = options;
  const notices = new Channel<Notice>();
  const reserve = owned(new DiskReserve(folder.reserve));
  const settings = owned(await SettingsFile.open(folder.settings, agentSettings));
  const stores = owned(await openStores({ folder, databaseUrl }));
  const idSecret = folder.idSecret();
  const telemetry = owned(
    await openTelemetryStore({
      source: { path: folder.telemetryDb, reviewPath: folder.reviewDb },
      settings,
      idSecret,
      reserve,
    }),
  );
  settings.changes.subscribe(() => notices.publish({ topic: 'settings' }));
  telemetry.changes.subscribe(({ sessionIds, traceIds }) =>
    notices.publish({ topic: 'sessions', sessionIds, traceIds }),
  );

  const redactor = fromSettings(settings, (current) => redactorFor(current, idSecret));
  return { bus: new LocalBus(), stores, telemetry, settings, notices, redactor, reserve };
}
