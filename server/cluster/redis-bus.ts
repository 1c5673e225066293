import { deserialize, serialize } from 'node:v8';
import { Channel, type Unsubscribe } from '../util/channel.js';
import { AppError, messageOf, type ErrorKind } from '../util/errors.js';
import { log } from '../util/log.js';
import { NoAnswer, type Method, type Subscription, type Topic } from './bus.js';
import { Heartbeats, type Heartbeat } from './heartbeats.js';
import { LocalBus } from './local-bus.js';
import { RedisLink } from './redis-link.js';

/** By default Redis disconnects a subscriber that has 32 MB waiting. */
export const MAX_MESSAGE_BYTES = 16 * 1024 ** 2;
const REQUEST_TIMEOUT_MS = 5000;
/** How long a new node listens for the others before it serves. */
const GREETING_MS = 100;

interface Failure {
  message: string;
  kind?: ErrorKind;
  mayHaveRun?: boolean;
}

type Packet =
  | { type: 'message'; topic: string; message: unknown }
  | { type: 'heartbeat'; beat: Heartbeat }
  | { type: 'request'; id: number; method: string; question: unknown }
  | { type: 'answer'; id: number; answer?: unknown; failure?: Failure };

interface Pending {
  nodeId: string;
  resolve(answer: unknown): void;
  reject(error: Error): void;
}

export interface RedisBusOptions {
  url: string;
  /** Only nodes with the same namespace hear each other. */
  namespace: string;
}

function failureOf(error: unknown): Failure {
  if (error instanceof NoAnswer) return { message: error.message, mayHaveRun: error.mayHaveRun };
  if (error instanceof AppError) return { message: error.message, kind: error.kind };
  log.error({ err: error }, 'a request from another node failed');
  return { message: messageOf(error) };
}

function errorOf({ message, kind, mayHaveRun }: Failure): Error {
  if (mayHaveRun !== undefined) return Object.assign(new NoAnswer('', mayHaveRun), { message });
  return kind ? new AppError(kind, message) : new Error(`On another node: ${message}`);
}

/** The bus of a cluster, over Redis's publish and subscribe. It stores nothing there. */
export class RedisBus extends LocalBus {
  override readonly isShared = true;
  /** The topic of a message that may not have reached every node, or null if it is not known which were lost. */
  readonly dropped = new Channel<string | null>();
  readonly link: RedisLink;
  /** The start of the name of each Redis channel. */
  readonly prefix: string;
  readonly #heartbeats: Heartbeats;
  readonly #pending = new Map<number, Pending>();
  #lastId = 0;
  #hasUnheardNodes = false;
  #hasSaidGoodbye = false;

  static async open(options: RedisBusOptions): Promise<RedisBus> {
    const bus = new RedisBus(options);
    try {
      await bus.link.open();
    } catch (error) {
      await bus.close();
      throw error;
    }
    if (bus.connected) await new Promise((resolve) => setTimeout(resolve, GREETING_MS));
    else bus.#heartbeats.countGap();
    return bus;
  }

  constructor({ url, namespace }: RedisBusOptions) {
    super();
    this.link = new RedisLink(url);
    // Redis's channels ignore the database number, which is how people keep deployments apart.
    this.prefix = `lockstep:${namespace}:${Number(new URL(url).pathname.slice(1)) || 0}:`;
    this.#heartbeats = new Heartbeats({
      nodeId: this.nodeId,
      send: (beat) => void this.#send('nodes', { type: 'heartbeat', beat }),
      onMissed: () => this.missed.publish(),
      onDeaf: () => this.link.reconnect(),
      onDeparture: (nodeId) => {
        this.#failPending('The node that has this work stopped before it answered.', nodeId);
        this.departures.publish(nodeId);
      },
    });
    for (const channel of ['nodes', `node:${this.nodeId}`]) void this.link.listen(this.prefix + channel);
    this.link.subscriber.on('messageBuffer', (channel: Buffer, bytes: Buffer) => {
      if (channel.toString().startsWith(this.prefix)) this.#receive(bytes);
    });
    this.link.changes.subscribe((connected) => (connected ? this.#onConnected() : this.#onDisconnected()));
  }

  override get connected(): boolean {
    return this.link.connected;
  }

  override get reachesAll(): boolean {
    return this.connected && !this.#hasUnheardNodes;
  }

  override get nodes(): readonly string[] {
    return this.#heartbeats.nodes;
  }

  /** Only the database can tell that there are such nodes. What was sent before it did has not reached them either. */
  setUnheardNodes(hasUnheardNodes: boolean): void {
    if (hasUnheardNodes === this.#hasUnheardNodes) return;
    this.#hasUnheardNodes = hasUnheardNodes;
    if (hasUnheardNodes) this.dropped.publish(null);
    this.missed.publish();
  }

  override publish<Message>(topic: Topic<Message>, message: Message): void {
    const lost = () => {
      this.#heartbeats.countGap();
      this.dropped.publish(topic.name);
    };
    this.#send(`topic:${topic.name}`, { type: 'message', topic: topic.name, message }).then(
      (receivers) => receivers === null && lost(),
      (err: unknown) => {
        log.error({ err, topic: topic.name }, 'a message could not be sent to the other nodes');
        lost();
      },
    );
    if (this.#hasUnheardNodes) this.dropped.publish(topic.name);
    super.publish(topic, message);
  }

  override subscribe<Message>(
    topic: Topic<Message>,
    listener: (message: Message, from: string) => void,
  ): Subscription {
    const channel = `${this.prefix}topic:${topic.name}`;
    let stop: Unsubscribe | undefined = super.subscribe(topic, listener);
    const unsubscribe = () => {
      if (stop) this.link.unlisten(channel);
      stop?.();
      stop = undefined;
    };
    return Object.assign(unsubscribe, { ready: this.link.listen(channel) });
  }

  override request<Question, Answer>(
    nodeId: string,
    method: Method<Question, Answer>,
    question: Question,
    timeoutMs = REQUEST_TIMEOUT_MS,
  ): Promise<Answer> {
    if (nodeId === this.nodeId) return super.request(nodeId, method, question);
    if (!this.connected) {
      return Promise.reject(new NoAnswer('Another node has this work, and Redis cannot be reached.', false));
    }
    const id = ++this.#lastId;
    let timer: NodeJS.Timeout;
    return new Promise<Answer>((resolve, reject) => {
      this.#pending.set(id, { nodeId, resolve, reject });
      const late = () => reject(new NoAnswer('The node that has this work did not answer in time.', true));
      timer = setTimeout(late, timeoutMs);
      this.#send(`node:${nodeId}`, { type: 'request', id, method: method.name, question }).then(
        (receivers) => {
          if (!receivers)
            reject(new NoAnswer('The node that has this work cannot be reached.', receivers === null));
        },
        reject,
      );
    }).finally(() => {
      clearTimeout(timer);
      this.#pending.delete(id);
    });
  }

  override async close(): Promise<void> {
    this.#heartbeats.close();
    this.#hasSaidGoodbye = true;
    this.#failPending('This node is stopping.');
    await this.link.close();
  }

  async #send(channel: string, packet: Packet): Promise<number | null> {
    // After the goodbye, a message would bring back on the others what they have just forgotten.
    if (!this.connected || this.#hasSaidGoodbye) return null;
    const bytes = serialize([this.nodeId, packet]);
    if (bytes.length > MAX_MESSAGE_BYTES) {
      throw new AppError('too_large', `A message between nodes may take ${MAX_MESSAGE_BYTES} bytes.`);
    }
    return this.link.publish(this.prefix + channel, bytes);
  }

  #receive(bytes: Buffer): void {
    try {
      // Binary values become views of what is read, and ioredis's buffer holds other messages too.
      const [from, packet] = deserialize(new Uint8Array(bytes)) as [string, Packet];
      if (packet.type === 'heartbeat') this.#heartbeats.hear(packet.beat, from);
      else if (packet.type === 'request') void this.#serve(packet, from);
      else if (packet.type === 'answer') {
        const pending = this.#pending.get(packet.id);
        if (packet.failure) pending?.reject(errorOf(packet.failure));
        else pending?.resolve(packet.answer);
      } else if (from !== this.nodeId) {
        this.#heartbeats.hearMessage(from);
        this.deliver(packet.topic, packet.message, from);
      }
    } catch (err) {
      log.error({ err }, 'a message from another node could not be read');
    }
  }

  async #serve({ id, method, question }: Packet & { type: 'request' }, from: string): Promise<void> {
    try {
      await this.#send(`node:${from}`, {
        type: 'answer',
        id,
        answer: await this.handle(method, question, from),
      });
    } catch (error) {
      await this.#send(`node:${from}`, { type: 'answer', id, failure: failureOf(error) }).catch(() => {});
    }
  }

  #onConnected(): void {
    this.#heartbeats.greet();
    this.missed.publish();
  }

  #onDisconnected(): void {
    this.#heartbeats.countGap();
    this.dropped.publish(null);
    this.#failPending('The connection to Redis was lost before the answer came.');
  }

  #failPending(reason: string, onlyTo?: string): void {
    for (const { nodeId, reject } of this.#pending.values())
      if (nodeId === (onlyTo ?? nodeId)) reject(new NoAnswer(reason, true));
  }
}
