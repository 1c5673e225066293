import type { Server } from 'node:http';
import express, { type Router } from 'express';
import { createApp } from './app.js';
import { AppError } from './util/errors.js';
import { log } from './util/log.js';
import {
  agentAt,
  DEFAULT_AGENT_NAME,
  DEFAULT_DEBUGGER_PORT,
  DEFAULT_HOST,
  DEFAULT_OTLP_PORT,
} from './defaults.js';
import { errorHandler } from './http/error-handler.js';
import { serve } from './serve.js';
import { DataFolder } from './store/data-folder.js';
import { serviceUrlsFrom, type ServiceUrls } from './util/service-url.js';

export { DEFAULT_DEBUGGER_PORT, DEFAULT_OTLP_PORT } from './defaults.js';
export type { Config } from '../src/lib/protocol/config.js';
export type { Metrics, Session, Turn } from '../src/lib/protocol/conversation.js';
export type { Arm, Run } from '../src/lib/protocol/run.js';

export interface DebuggerOptions extends ServiceUrls {
  /** The telemetry database. The other files are kept beside it. With `databaseUrl`, only its folder is used. */
  dbPath: string;
  agentName?: string;
  /** A Town agent to replay against. */
  agentServerUrl?: string;
  /** The owner's token. By default `LOCKSTEP_TOKEN`, or one that is generated once and kept. */
  token?: string;
  /** Where browsers reach the server, if not on loopback. */
  publicUrl?: string;
}

export interface DebuggerServerOptions extends DebuggerOptions {
  port?: number;
  otlpPort?: number;
  /** No gRPC unless given. */
  grpcPort?: number;
  host?: string;
}

export interface DebuggerServer {
  server: Server;
  otlpServer: Server;
  /** The port that gRPC listens on, or null if it is off. */
  grpcPort: number | null;
  token: string;
  stop(): Promise<void>;
}

export interface DebuggerRoutes extends Router {
  token: string;
  /** Serves the live documents and Socket.IO on the host's server. */
  attach(httpServer: Server): void;
  close(): Promise<void>;
}

/** Runs all of Lockstep: its pages, its API and its OTLP receiver. */
export async function startDebuggerServer(options: DebuggerServerOptions): Promise<DebuggerServer> {
  const agentName = options.agentName ?? DEFAULT_AGENT_NAME;
  const { server, otlpServer, grpcPort, token, stop } = await serve({
    folder: new DataFolder(options.dbPath),
    host: options.host ?? (process.env.BIND_HOST || DEFAULT_HOST),
    port: options.port ?? DEFAULT_DEBUGGER_PORT,
    otlpPort: options.otlpPort ?? DEFAULT_OTLP_PORT,
    grpcPort: options.grpcPort,
    publicUrl: options.publicUrl,
    databaseUrl: options.databaseUrl,
    redisUrl: options.redisUrl,
    token: options.token,
    agentName,
    agents: () => agentAt(options.agentServerUrl, agentName),
  });
  return { server, otlpServer, grpcPort, token, stop };
}

/** Lockstep's API, to mount in an Express application of one's own. Requests wait until the databases are open. */
export function createDebuggerRoutes(options: DebuggerOptions): DebuggerRoutes {
  const urls = serviceUrlsFrom(options);
  // The token is returned before the database is open, and a new one would replace the one that it holds.
  if (urls.databaseUrl && !options.token && !process.env.LOCKSTEP_TOKEN)
    throw new AppError(
      'invalid',
      'With databaseUrl, give a token or set LOCKSTEP_TOKEN. Every node needs the same one.',
    );
  const folder = new DataFolder(options.dbPath);
  const release = folder.claim();
  const token = options.token ?? folder.ownerToken();
  const agentName = options.agentName ?? DEFAULT_AGENT_NAME;
  const address = { host: DEFAULT_HOST, publicUrl: options.publicUrl };
  const agents = () => agentAt(options.agentServerUrl, agentName);

  const opening = createApp({ ...urls, folder, token, address, agentName, agents });
  const opened = opening.then(
    (app) => app,
    () => null,
  );
  const resumed = opening
    .then((app) => app.resume())
    .catch((err: unknown) => log.error({ err }, 'Lockstep did not start'));
  let closing: Promise<void> | undefined;

  const router = express.Router().use(async (request, response, next) => {
    const app = await opened;
    if (app) return app.router(request, response, next);
    // The host's own routes must go on working.
    if (!request.path.startsWith('/api/')) return next();
    await opening.catch((error: unknown) => errorHandler(error, request, response, next));
  });
  return Object.assign(router, {
    token,
    attach: (server: Server) => void opened.then((app) => app?.attach(server)),
    close: () => (closing ??= resumed.then(async () => (await opened)?.close()).finally(release)),
  });
}
