import { createServer, type Server } from 'node:http';
import type { AgentSetting } from '../src/lib/protocol/settings.js';
import { createApp, type App, type AppOptions } from './app.js';
import { closeServer, listen, localUrl } from './util/listen.js';
import { createSite } from './http/site.js';
import type { DataFolder } from './store/data-folder.js';
import { serviceUrlsFrom, type ServiceUrls } from './util/service-url.js';

export interface ServeOptions extends ServiceUrls {
  folder: DataFolder;
  host: string;
  port: number;
  otlpPort: number;
  /** No gRPC unless given. */
  grpcPort?: number;
  publicUrl?: string;
  trustedProxies?: string;
  token?: string;
  agentName: string;
  agents: () => AgentSetting[];
  suggestion?: AppOptions['suggestion'];
  /** Runs once everything listens, before unfinished runs are resumed. */
  prepare?(running: RunningServer): Promise<void>;
}

export interface RunningServer {
  app: App;
  server: Server;
  otlpServer: Server;
  url: string;
  otlpUrl: string;
  grpcPort: number | null;
  token: string;
  stop(): Promise<void>;
}

/** Runs Lockstep on its own ports. If any step fails, the earlier ones are undone. */
export async function serve(options: ServeOptions): Promise<RunningServer> {
  const { folder, host, publicUrl, agentName, agents, suggestion } = options;
  const urls = serviceUrlsFrom(options);
  const release = folder.claim();
  const server = createServer();
  let app: App | undefined;
  let stopping: Promise<void> | undefined;
  // Requests in flight still need the stores, so those close last.
  const stop = () =>
    (stopping ??= Promise.all([closeServer(server), app?.detach()])
      .then(() => app?.close())
      .then(release));

  try {
    app = await createApp({
      ...urls,
      folder,
      token: options.token,
      address: { host, publicUrl, trustedProxies: options.trustedProxies },
      agentName,
      agents,
      suggestion,
    });
    app.attach(server.on('request', createSite(app.router, app.authenticator)));
    const url = localUrl(host, await listen(server, host, options.port, '--port'));
    const receivers = await app.ingest.listen({
      host,
      otlpPort: options.otlpPort,
      grpcPort: options.grpcPort,
      ingestToken: process.env.LOCKSTEP_INGEST_TOKEN || undefined,
    });
    folder.announce(url);
    const running = { app, server, url, token: app.token, stop, ...receivers };
    await options.prepare?.(running);
    await app.resume();
    return running;
  } catch (error) {
    await stop();
    throw error;
  }
}
