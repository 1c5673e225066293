import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { reservePort } from '../../server/agents/programs/ports.js';
import { freePort } from '../support/ports.js';

const PORTS_MODULE = new URL('../../server/agents/programs/ports.ts', import.meta.url);
/** Linux deals out ports from here up. macOS and Windows start higher. */
const FIRST_EPHEMERAL_PORT = 32_768;

const only = (port: number) => ({ first: port, last: port });

async function listen(port: number, host = '127.0.0.1') {
  const server = createServer((socket) => socket.destroy()).listen(port, host);
  onTestFinished(() => void server.close());
  await once(server, 'listening');
}

test('a program gets a port that it can open, and that the system gives to no other socket', async () => {
  const reserved = await Promise.all(Array.from({ length: 64 }, () => reservePort()));
  onTestFinished(() => reserved.forEach(({ release }) => release()));
  const ports = reserved.map(({ port }) => port);
  expect(new Set(ports).size).toBe(64);
  expect(Math.max(...ports)).toBeLessThan(FIRST_EPHEMERAL_PORT);
  for (const port of ports) await listen(port);
});

test('another process cannot reserve a port until it is released', async () => {
  const range = only(await freePort());
  const code = `const { reservePort } = await import('${PORTS_MODULE}');
    process.stdout.write(await reservePort(${JSON.stringify(range)}).then(({ port }) => String(port), String))`;
  const reserveElsewhere = () =>
    execFileSync(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', code]).toString();

  const { port, release } = await reservePort(range);
  expect(reserveElsewhere()).toContain(`No free port was found for the program between ${port} and ${port}.`);
  release();
  expect(reserveElsewhere()).toBe(String(port));
});

test('a port that is in use is passed over', async () => {
  const port = await freePort();
  await listen(port);
  await expect(reservePort(only(port))).rejects.toThrow('No free port');
});
