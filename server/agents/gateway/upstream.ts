import type { IncomingMessage } from 'node:http';
import type { Duplex, Readable } from 'node:stream';
import type { Agent, Dispatcher, ProxyAgent } from 'undici';
import type { Environment } from '../../providers/catalogue.js';
import { proxyFor } from '../../providers/proxy.js';
import type { Route } from './routes.js';

export type Headers = [name: string, value: string][];
type Clients = { Agent: typeof Agent; ProxyAgent: typeof ProxyAgent };

/** These describe one connection, and not the message. */
const HOP_BY_HOP = /^(?:connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|host|expect)$/i;
/** The agent sets its own time limits, and its abort is passed on. */
const NO_TIME_LIMITS = { headersTimeout: 0, bodyTimeout: 0 };

export function endToEnd(raw: string[]): Headers {
  const pairs = raw.flatMap((name, at): Headers => (at % 2 === 0 ? [[name, raw[at + 1]!]] : []));
  return pairs.filter(([name]) => !HOP_BY_HOP.test(name));
}

export const headerOf = (headers: Headers, name: string): string | undefined =>
  headers.find(([key]) => key.toLowerCase() === name)?.[1];

export const without = (headers: Headers, ...names: string[]): Headers =>
  headers.filter(([key]) => !names.includes(key.toLowerCase()));

export interface Outgoing {
  route: Route;
  method: string;
  path: string;
  headers: Headers;
  body?: Buffer | IncomingMessage;
  signal: AbortSignal;
}

export interface Reply {
  status: number;
  headers: Headers;
  body: Readable;
}

/** A client sends the password of a base URL as a header, and the address that the program got has none. */
function withLogin({ route: { upstream }, headers }: Outgoing): string[] {
  if (!upstream.username || headerOf(headers, 'authorization')) return headers.flat();
  const login = decodeURIComponent(`${upstream.username}:${upstream.password}`);
  return [...headers.flat(), 'authorization', `Basic ${Buffer.from(login).toString('base64')}`];
}

/**
 * The gateway's connections to providers. Unlike Lockstep's own, they are kept open, as the agent's would be: a new
 * TLS handshake for each call would show in every arm's time to first token.
 */
export class Upstreams {
  readonly #dispatchers = new Map<string | null, Dispatcher>();
  readonly #undici: Clients;
  readonly #env: Environment;

  constructor(undici: Clients, env: Environment) {
    this.#undici = undici;
    this.#env = env;
  }

  async send(outgoing: Outgoing): Promise<Reply> {
    const { route, method, path, body, signal } = outgoing;
    const reply = await this.#dispatcherOf(route).request({
      ...{ origin: route.upstream.origin, path, body, signal },
      method: method as Dispatcher.HttpMethod,
      headers: withLogin(outgoing),
      responseHeaders: 'raw',
    } as Dispatcher.RequestOptions);
    return {
      status: reply.statusCode,
      headers: endToEnd(reply.headers as unknown as string[]),
      body: reply.body,
    };
  }

  /** Opens a WebSocket, or whatever else `protocol` names. The headers of the answer are as they came. */
  async upgrade(outgoing: Outgoing, protocol: string): Promise<{ headers: string[]; socket: Duplex }> {
    const { route, method, path, signal } = outgoing;
    const { headers, socket } = await this.#dispatcherOf(route).upgrade({
      ...{ origin: route.upstream.origin, method, path, protocol, signal },
      headers: withLogin(outgoing),
      responseHeaders: 'raw',
    } as Dispatcher.UpgradeOptions);
    return { headers: headers as unknown as string[], socket };
  }

  async close(): Promise<void> {
    await Promise.all([...this.#dispatchers.values()].map((dispatcher) => dispatcher.destroy()));
  }

  #dispatcherOf({ upstream }: Route): Dispatcher {
    const { Agent, ProxyAgent } = this.#undici;
    const uri = proxyFor(upstream.href, this.#env);
    if (!this.#dispatchers.has(uri))
      this.#dispatchers.set(
        uri,
        uri ? new ProxyAgent({ ...NO_TIME_LIMITS, uri }) : new Agent(NO_TIME_LIMITS),
      );
    return this.#dispatchers.get(uri)!;
  }
}
