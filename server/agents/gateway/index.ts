import { createServer, type IncomingMessage, type Server } from 'node:http';
import type { Duplex } from 'node:stream';
import type { Environment, Provider } from '../../providers/catalogue.js';
import type { TelemetryStore } from '../../store/telemetry-store.js';
import { messageOf } from '../../util/errors.js';
import { listen } from '../../util/listen.js';
import { newToken, sameToken } from '../../util/tokens.js';
import { GatewayArm, type ArmRequest } from './arm.js';
import { SeenKeys } from './keys.js';
import { refuse, Relay, type Passage } from './relay.js';
import { basePathOf, proxyExemption, routesOf, upstreamPath, type Route } from './routes.js';
import { Upstreams } from './upstream.js';

export type { GatewayArm } from './arm.js';
export { describeRecorded, forecastGateway } from './forecast.js';

const HOST = '127.0.0.1';
/** Longer than clients keep an idle connection, so that none is closed under a request. */
const KEEP_ALIVE_MS = 15 * 60_000;

export interface GatewayDeps {
  /** The environment that the program would have without the gateway. */
  env: Environment;
  telemetry: Pick<TelemetryStore, 'write'>;
  providers(): Provider[];
}

/** Stands between one program and its model providers, on a loopback port under a secret path. */
export class Gateway {
  /** The variables that send the program's calls here. */
  readonly env: Record<string, string> = {};
  readonly #deps: GatewayDeps;
  readonly #routes: Route[];
  readonly #upstreams: Upstreams;
  readonly #server: Server;
  readonly #secret = newToken();
  readonly #keys = new SeenKeys();
  readonly #tunnels = new Set<Duplex>();
  #arm: GatewayArm | null = null;

  constructor(deps: GatewayDeps, upstreams: Upstreams) {
    this.#deps = deps;
    this.#routes = routesOf(deps.env);
    this.#upstreams = upstreams;
    const relay = new Relay(upstreams);
    this.#server = createServer(
      { requestTimeout: 0, keepAliveTimeout: KEEP_ALIVE_MS },
      (request, response) => {
        const passage = this.#passageOf(request);
        if (!passage)
          return refuse(response, 404, "This is not an address that Lockstep's gateway gave out.");
        relay.carry(passage, response, this.#arm).catch((error: unknown) => {
          refuse(response, 500, `Lockstep's gateway failed: ${this.withoutKeys(messageOf(error))}`);
        });
      },
    );
    this.#server.on('upgrade', (request: IncomingMessage, socket: Duplex, head: Buffer) => {
      this.#tunnels.add(socket.on('error', () => {}).once('close', () => this.#tunnels.delete(socket)));
      const passage = this.#passageOf(request);
      if (passage) void relay.tunnel(passage, socket, head);
      else socket.end('HTTP/1.1 404 Not Found\r\nconnection: close\r\n\r\n');
    });
  }

  async listen(): Promise<void> {
    const base = `http://${HOST}:${await listen(this.#server, HOST, 0, '')}/${this.#secret}`;
    Object.assign(this.env, proxyExemption(this.#deps.env, HOST));
    for (const [index, route] of this.#routes.entries())
      this.env[route.variable] = `${base}/${index}${basePathOf(route)}`;
  }

  /** Gives every call from now on to this arm. */
  attach(opened: ArmRequest, sessionId: string): GatewayArm {
    const arm: GatewayArm = new GatewayArm({
      opened,
      sessionId,
      routes: this.#routes,
      providers: this.#deps.providers(),
      telemetry: this.#deps.telemetry,
      keys: this.#keys,
      onDetach: () => {
        if (this.#arm === arm) this.#arm = null;
      },
    });
    return (this.#arm = arm);
  }

  /** Masks the keys that have passed, and the secret path. A program may print either. */
  withoutKeys(text: string): string {
    return this.#keys.removeFrom(text).replaceAll(this.#secret, '…');
  }

  async close(): Promise<void> {
    this.#arm = null;
    const closed = new Promise((resolve) => this.#server.close(resolve));
    this.#server.closeAllConnections();
    for (const socket of this.#tunnels) socket.destroy();
    await Promise.all([closed, this.#upstreams.close()]);
  }

  #passageOf(request: IncomingMessage): Passage | null {
    const [, secret = '', index, asked = ''] = /^\/([^/]+)\/(\d+)([/?].*)?$/s.exec(request.url ?? '') ?? [];
    const route = this.#routes[Number(index)];
    if (!route || !sameToken(secret, this.#secret)) return null;
    const path = upstreamPath(route, asked);
    this.#keys.note(request.headers, path);
    return { request, route, path };
  }
}

/** Throws an `invalid` error if one of the providers' variables in `env` is not an address. */
export async function openGateway(deps: GatewayDeps): Promise<Gateway> {
  const gateway = new Gateway(deps, new Upstreams(await import('undici'), deps.env));
  await gateway.listen();
  return gateway;
}
