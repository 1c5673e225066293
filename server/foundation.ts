import type { Notice } from '../src/lib/protocol/notices.js';
import { openCluster, type Cluster } from './open-cluster.js';
import { redactorFor } from './redaction/redactor.js';
import { fromSettings } from './settings/settings-store.js';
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
  /** The owner's token. By default `LOCKSTEP_TOKEN`, or the one that is kept. */
  token?: string;
}

/** What every service rests on. */
export interface Foundation extends Cluster {
  stores: Stores;
  telemetry: TelemetryStore;
  notices: Channel<Notice>;
  redactor: () => ReturnType<typeof redactorFor>;
  reserve: DiskReserve;
}

/** Opens the settings and the databases. */
export async function openFoundation(options: FoundationOptions, owned: Owned): Promise<Foundation> {
  const { folder, databaseUrl } = options;
  const notices = new Channel<Notice>();
  const reserve = owned(new DiskReserve(folder.reserve));
  const stores = owned(await openStores({ folder, databaseUrl }));
  const cluster = await openCluster(options, stores.sql, owned);
  const { bus, settings, idSecret } = cluster;
  const telemetry = owned(
    await openTelemetryStore({
      source: databaseUrl ? { url: databaseUrl } : { path: folder.telemetryDb, reviewPath: folder.reviewDb },
      settings,
      idSecret,
      reserve: databaseUrl ? undefined : reserve,
    }),
  );
  bus.share('notices', notices);
  bus.share('telemetry', telemetry.changes);
  settings.changes.subscribe(() => notices.publish({ topic: 'settings' }));
  telemetry.changes.subscribeOwn(({ sessionIds, traceIds }) =>
    notices.publish({ topic: 'sessions', sessionIds, traceIds }),
  );

  const redactor = fromSettings(settings, (current) => redactorFor(current, idSecret));
  return { ...cluster, stores, telemetry, notices, redactor, reserve };
}
