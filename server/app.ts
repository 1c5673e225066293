import type { Server } from 'node:http';
import { Router } from 'express';
import type { DemoSuggestion } from '../src/lib/protocol/demo.js';
import type { RequestAuthenticator } from './access/request-authenticator.js';
import { openFoundation, type Foundation, type FoundationOptions, type Owned } from './foundation.js';
import { withRoomToDelete } from './http/making-room.js';
import type { Route } from './http/route.js';
import { createRouter } from './http/router.js';
import { routeTable } from './http/routes/index.js';
import type { Ingest } from './ingest/index.js';
import type { Leases } from './leases/leases.js';
import { mcpRoutes } from './mcp/index.js';
import { Monitoring } from './monitoring/index.js';
import type { Replay } from './replay/index.js';
import { stopCopiedWork } from './restore.js';
import type { Scores } from './scores/index.js';
import { createServices, type ServiceOptions } from './services.js';
import type { SettingsStore } from './settings/settings-store.js';
import type { DataFolder } from './store/data-folder.js';
import type { TelemetryStore } from './store/telemetry-store.js';
import { AppError } from './util/errors.js';

export interface AppOptions extends FoundationOptions, Omit<ServiceOptions, 'httpServer'> {
  suggestion?: () => Promise<DemoSuggestion | null>;
}

export interface App {
  /** The owner's token, as it was at the start. */
  token: string;
  routes: Route[];
  router: Router;
  authenticator: RequestAuthenticator;
  ingest: Ingest;
  telemetry: TelemetryStore;
  settings: SettingsStore;
  leases: Leases;
  replay: Replay;
  scores: Scores;
  /** Resumes the work that the previous server process left unfinished. Call it once agents can be reached. */
  resume(): Promise<void>;
  attach(server: Server): void;
  /** Closes the live connections, which would otherwise keep the HTTP server from closing. */
  detach(): Promise<void>;
  close(): Promise<void>;
}

function backUp(folder: DataFolder, { stores, telemetry }: Foundation, path: string): Promise<string> {
  if (!stores.backUpTo) {
    throw new AppError(
      'conflict',
      'This server keeps its data in PostgreSQL. Back that database up with pg_dump.',
    );
  }
  return folder.copyTo(path, { telemetry: (to) => telemetry.backup(to), review: stores.backUpTo });
}

/** The composition root: builds every service and connects them. The caller must have claimed the data folder. */
export async function createApp(options: AppOptions): Promise<App> {
  const closers: (() => unknown)[] = [];
  const owned: Owned = (service) => {
    closers.push(() => service.close());
    return service;
  };
  const close = async () => {
    for (let closer; (closer = closers.pop());) await closer();
  };

  try {
    let attached: Server | undefined;
    const foundation = await openFoundation(options, owned);
    const { bus, stores, telemetry, settings, reserve } = foundation;
    const services = await createServices({ ...options, httpServer: () => attached }, foundation, owned);
    const { access, analysis, experiments, ingest, leases, live, replay, scores } = services;

    if (await stores.home.isCopy())
      await stopCopiedWork({ experiments, runs: replay, jobs: analysis.jobs, leases });
    await stores.home.mark();

    const monitoring = new Monitoring({ sql: stores.sql, bus, telemetry, ingest, live, leases });
    const apiRoutes: Route[] = routeTable({
      ...services,
      agentName: options.agentName,
      allRoutes: () => routes,
      backup: async (path) => backUp(options.folder, foundation, path),
      documentNames: live.documentNames,
      experimentDocumentNames: live.experimentDocumentNames,
      experimentNotes: stores.experimentNotes,
      monitoring,
      suggestion: options.suggestion,
      telemetry,
    });
    const routes = [
      ...withRoomToDelete(apiRoutes, () => reserve.release()),
      ...mcpRoutes({ access, routes: apiRoutes }),
    ];

    return {
      token: foundation.ownerToken(),
      routes,
      router: Router().use(monitoring.timeRequests, createRouter(routes, access)),
      authenticator: access.authenticator,
      ingest,
      telemetry,
      settings,
      leases,
      replay,
      scores,
      async resume() {
        await replay.resume();
        await experiments.resume();
        await analysis.resume();
      },
      attach: (server) => live.attach((attached = server)),
      detach: () => live.close(),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
