import { deserialize, serialize } from 'node:v8';
import { createAdapter } from '@socket.io/redis-adapter';
import type { ServerOptions } from 'socket.io';
import type { RedisBus } from './redis-bus.js';

type Listener = (...values: unknown[]) => void;

/**
 * Socket.IO's Redis adapter, on the bus's connections. The adapter never catches a failed command, which would end the
 * process while Redis is away, so it is given the link's methods in place of ioredis's own.
 */
export function socketAdapter({ link, prefix }: RedisBus): ServerOptions['adapter'] {
  const client = {
    on: (event: string, listener: Listener) => link.subscriber.on(event, listener),
    off: (event: string, listener: Listener) => link.subscriber.off(event, listener),
    publish: (channel: string, bytes: Buffer | string) => link.publish(channel, bytes),
    subscribe: (channels: string[]) => channels.forEach((channel) => void link.listen(channel)),
    unsubscribe: (channels: string[]) => channels.forEach((channel) => link.unlisten(channel)),
    psubscribe: (pattern: string) => link.listen(pattern, 'psubscribe'),
    punsubscribe: (pattern: string) => link.unlisten(pattern, 'psubscribe'),
  };
  // Session ids are users' text, which this encoding keeps exactly.
  const parser = { encode: serialize, decode: deserialize };
  return createAdapter(client, client, { key: `socket.io:${prefix}`, parser });
}
