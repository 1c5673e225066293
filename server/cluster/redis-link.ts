import { Redis, ReplyError } from 'ioredis';
import { Channel } from '../util/channel.js';
import { AppError, messageOf } from '../util/errors.js';
import { networkCause } from '../util/failures.js';
import { log } from '../util/log.js';
import { settlesWithin } from '../util/timeouts.js';

const CONNECT_TIMEOUT_MS = 3000;
const RETRY_MS = 250;
const FLUSH_MS = 500;

type Kind = 'subscribe' | 'psubscribe';

/**
 * One connection to Redis that publishes, and one that listens. While Redis is away nothing is queued or sent again,
 * because a late command could do more harm than a lost one.
 */
export class RedisLink {
  /** Fires when `connected` changes. */
  readonly changes = new Channel<boolean>();
  readonly subscriber: Redis;
  readonly #publisher: Redis;
  readonly #wanted: Record<Kind, Map<string, { count: number; ready: Promise<void> }>> = {
    subscribe: new Map(),
    psubscribe: new Map(),
  };
  #connected = false;
  #closed = false;
  #lastError: unknown;

  constructor(url: string) {
    const connect = () =>
      new Redis(url, {
        lazyConnect: true,
        connectionName: 'lockstep',
        connectTimeout: CONNECT_TIMEOUT_MS,
        // ioredis would wait two seconds for a silent server to close its side.
        disconnectTimeout: 0,
        retryStrategy: () => RETRY_MS,
        maxRetriesPerRequest: 0,
        enableOfflineQueue: false,
        autoResendUnfulfilledCommands: false,
        autoResubscribe: false,
      })
        .on('error', (error) => (this.#lastError = error))
        .on('ready', () => void this.#resubscribe())
        .on('close', () => this.#setConnected(false));
    this.subscriber = connect();
    this.#publisher = connect();
  }

  get connected(): boolean {
    return this.#connected;
  }

  /** Throws if Redis refuses this client. If it is only away, the link goes on trying. */
  async open(): Promise<void> {
    await settlesWithin(
      Promise.all([this.subscriber.connect(), this.#publisher.connect()]),
      CONNECT_TIMEOUT_MS,
    );
    await this.#resubscribe();
    if (this.#connected) return;
    if (this.#lastError instanceof ReplyError) {
      throw new AppError(
        'invalid',
        `Redis refused this node (${messageOf(this.#lastError)}). Check --redis-url.`,
      );
    }
    const cause = this.#lastError ? networkCause(this.#lastError) : 'it does not answer';
    log.warn(`Redis cannot be reached (${cause}). This node starts without it, and goes on trying.`);
  }

  /** Resolves to the number of receivers, or to null if the message may not have reached Redis. */
  async publish(channel: string, bytes: Buffer | string): Promise<number | null> {
    return this.#connected ? this.#publisher.publish(channel, bytes).catch(() => null) : null;
  }

  /** Each call needs its own `unlisten`. */
  listen(channel: string, kind: Kind = 'subscribe'): Promise<void> {
    const entry = this.#wanted[kind].get(channel) ?? {
      count: 0,
      ready: this.#send(kind, channel),
    };
    entry.count++;
    this.#wanted[kind].set(channel, entry);
    return entry.ready;
  }

  unlisten(channel: string, kind: Kind = 'subscribe'): void {
    const entry = this.#wanted[kind].get(channel);
    if (!entry || --entry.count > 0) return;
    this.#wanted[kind].delete(channel);
    void this.#send(kind === 'subscribe' ? 'unsubscribe' : 'punsubscribe', channel);
  }

  /** For connections that are open but carry nothing. */
  reconnect(): void {
    this.#lastError = new Error('it does not answer');
    for (const client of [this.subscriber, this.#publisher]) client.disconnect(true);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await settlesWithin(this.#publisher.ping(), FLUSH_MS);
    for (const client of [this.subscriber, this.#publisher]) client.disconnect();
  }

  /** While Redis is away this does nothing, since `#resubscribe` will catch up. */
  async #send(command: Kind | 'unsubscribe' | 'punsubscribe', channel: string): Promise<void> {
    if (this.subscriber.status === 'ready') await this.subscriber[command](channel).catch(() => {});
  }

  async #resubscribe(): Promise<void> {
    const areReady = () => this.subscriber.status === 'ready' && this.#publisher.status === 'ready';
    if (!areReady() || this.#connected) return;
    try {
      for (const kind of ['subscribe', 'psubscribe'] as const) {
        if (this.#wanted[kind].size > 0) await this.subscriber[kind](...this.#wanted[kind].keys());
      }
      this.#setConnected(areReady());
    } catch (error) {
      this.#lastError = error;
    }
  }

  #setConnected(connected: boolean): void {
    if (connected === this.#connected) return;
    this.#connected = connected;
    if (this.#closed) return;
    if (!connected) log.warn('The connection to Redis was lost. This node goes on alone until it is back.');
    else if (this.#lastError) log.warn('Redis can be reached again.');
    if (connected) this.#lastError = undefined;
    this.changes.publish(connected);
  }
}
