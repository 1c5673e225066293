import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once, type EventEmitter } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '../../util/errors.js';
import { unavailable } from '../../util/failures.js';
import { PROGRAM_PORTS } from './limits.js';

const POLL_MS = 50;
const MAX_TRIES = 100;
const LOOPBACK = ['127.0.0.1', '::1'];

export interface ReservedPort {
  port: number;
  release(): void;
}

/** False if the port is taken, or if Windows keeps it for itself. */
async function binds(socket: EventEmitter): Promise<boolean> {
  try {
    await once(socket, 'listening');
    return true;
  } catch (error) {
    if (codeOf(error) === 'EADDRINUSE' || codeOf(error) === 'EACCES') return false;
    throw error;
  }
}

async function isFree(port: number): Promise<boolean> {
  const server = createServer().listen(port, LOOPBACK[0]);
  if (!(await binds(server))) return false;
  await once(server.close(), 'close');
  return !(await accepts(port));
}

/**
 * Finds a port that stays free for the seconds that a program takes to open it. Holding the UDP port of the same
 * number keeps every Lockstep on this machine from choosing it, and leaves the TCP port to the program.
 */
export async function reservePort({ first, last } = PROGRAM_PORTS): Promise<ReservedPort> {
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const port = randomInt(first, last + 1);
    const claim = createSocket('udp4').bind(port, LOOPBACK[0]).unref();
    let isReserved = false;
    try {
      isReserved = (await binds(claim)) && (await isFree(port));
      if (isReserved) return { port, release: () => void claim.close() };
    } finally {
      if (!isReserved) claim.close();
    }
  }
  throw unavailable(`No free port was found for the program between ${first} and ${last}.`);
}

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
