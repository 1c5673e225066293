import { log } from '../util/log.js';
import type { RedisBus } from './redis-bus.js';

const CHECK_MS = 5000;
/** Together these outlast the ten seconds for which the database still counts a frozen node. */
const CHECKS = 4;

/** Notices when nodes share the database and do not hear each other, as when each was given its own Redis. */
export function watchForUnheardNodes(bus: RedisBus, countNodes: () => Promise<number>): { close(): void } {
  let mismatches = 0;

  async function check(): Promise<void> {
    const running = await countNodes().catch(() => 0);
    const heard = bus.nodes.length + 1;
    mismatches = bus.connected && running > heard ? mismatches + 1 : 0;
    bus.setUnheardNodes(mismatches >= CHECKS);
    if (mismatches !== CHECKS) return;
    log.warn(
      `${running} nodes use this database, but this one hears only ${heard}, itself included. People on different nodes do not see who else is there, and see changes late. Give every node the same --redis-url, and check that each can reach it.`,
    );
  }

  const timer = setInterval(() => void check(), CHECK_MS).unref();
  return { close: () => clearInterval(timer) };
}
