import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

/** These lie below the ports that the system deals out and those of started programs, so nothing takes one while its server is down. */
const PORTS = { first: 11_000, blocks: 90, blockSize: 100 };
const unusedPorts: number[] = [];

async function listenOn(port: number) {
  const server = createServer().listen(port, '127.0.0.1').unref();
  return once(server, 'listening').then(
    () => server,
    () => undefined,
  );
}

/** A port that no other test is given. Each process holds a block of them, by listening on the first. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = unusedPorts.pop();
    if (port) {
      const server = await listenOn(port);
      if (server) return once(server.close(), 'close').then(() => port);
    } else {
      const first = PORTS.first + randomInt(PORTS.blocks) * PORTS.blockSize;
      if (await listenOn(first)) for (let n = 1; n < PORTS.blockSize; n++) unusedPorts.push(first + n);
    }
  }
}
