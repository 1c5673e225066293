import { randomUUID } from 'node:crypto';
import type { RedisBus } from './redis-bus.js';
import { POLL_MS, type SharedValues, type ValueStore } from './shared-values.js';

const PREFIX = 'unheard:';

/**
 * When an event of a shared channel cannot go through Redis, this notes the channel's name in the database. Every node
 * sees the note at its next poll, and reads again what that channel is about. So a revocation needs no Redis.
 */
export function relayThroughDatabase(
  bus: RedisBus,
  store: ValueStore,
  values: SharedValues,
): { close(): Promise<void> } {
  const unheard = new Set<string>();
  let writing: Promise<unknown> | undefined;

  async function write(): Promise<void> {
    for (const name of [...unheard]) {
      unheard.delete(name);
      await store.update(PREFIX + name, () => randomUUID()).catch(() => unheard.add(name));
    }
  }

  const timer = setInterval(
    () => void (writing ??= write().then(() => (writing = undefined))),
    POLL_MS / 2,
  ).unref();
  const subscriptions = [
    () => clearInterval(timer),
    bus.dropped.subscribe((topic) => {
      for (const name of bus.sharedChannels.keys()) if (name === (topic ?? name)) unheard.add(name);
    }),
    values.changes.subscribe((name) => {
      if (name.startsWith(PREFIX)) bus.sharedChannels.get(name.slice(PREFIX.length))?.reportMissed();
    }),
  ];
  return {
    async close() {
      for (const unsubscribe of subscriptions) unsubscribe();
      await writing;
      await write();
    },
  };
}
