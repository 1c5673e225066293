import { once } from 'node:events';
import { connect, createServer, type AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

const POLL_MS = 50;
const LOOPBACK = ['127.0.0.1', '::1'];

/** Ports that were given to a program, which may not have opened them yet. */
const reserved = new Set<number>();

export async function reservePort(): Promise<number> {
  for (;;) {
    const server = createServer().listen(0, LOOPBACK[0]);
    await once(server, 'listening');
    const { port } = server.address() as AddressInfo;
    await once(server.close(), 'close');
    if (reserved.has(port)) continue;
    reserved.add(port);
    return port;
  }
}

export const releasePort = (port: number): void => void reserved.delete(port);

async function acceptsAt(host: string, port: number): Promise<boolean> {
  const socket = connect(port, host);
  try {
    await once(socket, 'connect');
    // With nothing listening, a socket that is given this very port connects to itself.
    return socket.localPort !== port;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

/** A program that binds to `localhost` may get either family's address. */
export const accepts = async (port: number): Promise<boolean> =>
  (await Promise.all(LOOPBACK.map((host) => acceptsAt(host, port)))).includes(true);

/** Resolves when the port accepts a connection, or when `signal` aborts. */
export async function untilOpen(port: number, signal: AbortSignal): Promise<void> {
  while (!signal.aborted && !(await accepts(port))) await sleep(POLL_MS);
}
