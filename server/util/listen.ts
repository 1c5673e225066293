import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo, Server as NetServer, Socket } from 'node:net';
import { hostname } from 'node:os';
import { codeOf, AppError } from './errors.js';

export function isLoopback(host: string): boolean {
  return host === 'localhost' || host === '::1' || host === '[::1]' || /^127(\.\d{1,3}){3}$/.test(host);
}

/** The origin at which a program on `peerHost` is most likely to reach this server. */
export function originFor(
  peerHost: string,
  server: Server | undefined,
  { host, publicUrl }: { host: string; publicUrl?: string },
): string {
  const bound = server?.address();
  const port = typeof bound === 'object' ? bound?.port : undefined;
  if (port !== undefined && isLoopback(peerHost)) return localUrl(host, port);
  if (publicUrl) return new URL(publicUrl).origin;
  return localUrl(host === '0.0.0.0' || host === '::' ? hostname() : host, port ?? 80);
}

/** The URL at which this machine reaches a server bound to `host`. */
export function localUrl(host: string, port: number): string {
  const reachable = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host;
  return `http://${reachable.includes(':') ? `[${reachable}]` : reachable}:${port}`;
}

const connections = new WeakMap<NetServer, Set<Socket>>();

/** Starts listening and returns the port. `flag` is the CLI option that an error message suggests changing. */
export async function listen(server: NetServer, host: string, port: number, flag: string): Promise<number> {
  const open = new Set<Socket>();
  connections.set(server, open);
  server.on('connection', (socket) => open.add(socket.once('close', () => open.delete(socket))));
  try {
    await once(server.listen(port, host), 'listening');
  } catch (cause) {
    const advice: Record<string, string> = {
      EADDRINUSE: `Port ${port} is taken. Stop what is using it, or choose another with ${flag}.`,
      EACCES: `This user may not listen on port ${port}. Choose one above 1023 with ${flag}.`,
      EADDRNOTAVAIL: `${host} is not an address of this machine. Choose another with --host.`,
      ENOTFOUND: `The host ${host} is unknown. Choose another with --host.`,
      EAI_AGAIN: `The host ${host} could not be looked up. Choose another with --host.`,
    };
    const message = advice[codeOf(cause) ?? ''];
    throw message ? new AppError('unavailable', message, { cause }) : cause;
  }
  return (server.address() as AddressInfo).port;
}

const DRAIN_MS = 5000;

/** Lets requests in flight finish, for a few seconds at most. */
export async function closeServer(server: Server): Promise<void> {
  if (!server.listening) return;
  const closed = once(server.close(), 'close');
  const idle = setInterval(() => {
    server.closeIdleConnections();
    // Browsers open spare connections, which Node counts as busy until their first request.
    for (const socket of connections.get(server) ?? []) if (socket.bytesRead === 0) socket.destroy();
  }, 20);
  const deadline = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
  await closed;
  clearInterval(idle);
  clearTimeout(deadline);
}
