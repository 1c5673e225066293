import { randomUUID } from 'node:crypto';
import { Channel, type Unsubscribe } from '../util/channel.js';
import { method, NoAnswer, topic, type Bus, type Method, type Subscription, type Topic } from './bus.js';

const GATHER_TIMEOUT_MS = 1000;
const PING = method<void, void>('ping');

type Handler = (question: never, from: string) => unknown;

/** The bus of a node that is alone. `RedisBus` extends it to other nodes. */
export class LocalBus implements Bus {
  readonly nodeId: string = randomUUID();
  readonly isShared: boolean = false;
  readonly departures = new Channel<string>();
  readonly missed = new Channel<void>();
  readonly sharedChannels = new Map<string, Pick<Channel<unknown>, 'reportMissed'>>();
  readonly #topics = new Map<string, Channel<[message: unknown, from: string]>>();
  readonly #handlers = new Map<string, Handler>();

  constructor() {
    this.answer(PING, () => {});
  }

  get connected(): boolean {
    return true;
  }

  get reachesAll(): boolean {
    return true;
  }

  get nodes(): readonly string[] {
    return [];
  }

  publish<Message>({ name }: Topic<Message>, message: Message): void {
    this.deliver(name, message, this.nodeId);
  }

  subscribe<Message>(
    { name }: Topic<Message>,
    listener: (message: Message, from: string) => void,
  ): Subscription {
    const channel = this.#topics.get(name) ?? new Channel();
    this.#topics.set(name, channel);
    const stop = channel.subscribe(([message, from]) => listener(message as Message, from));
    const unsubscribe = () => {
      stop();
      if (channel.size === 0 && this.#topics.get(name) === channel) this.#topics.delete(name);
    };
    return Object.assign(unsubscribe, { ready: Promise.resolve() });
  }

  answer<Question, Answer>(
    { name }: Method<Question, Answer>,
    handler: (question: Question, from: string) => Answer | Promise<Answer>,
  ): Unsubscribe {
    this.#handlers.set(name, handler);
    return () => void (this.#handlers.get(name) === handler && this.#handlers.delete(name));
  }

  async request<Question, Answer>(
    nodeId: string,
    { name }: Method<Question, Answer>,
    question: Question,
    _timeoutMs?: number,
  ): Promise<Answer> {
    if (nodeId !== this.nodeId) throw new NoAnswer('The node that has this work cannot be reached.', false);
    return (await this.handle(name, question, nodeId)) as Answer;
  }

  async gather<Question, Answer>(method: Method<Question, Answer>, question: Question): Promise<Answer[]> {
    const asked = this.nodes.map((nodeId) => this.request(nodeId, method, question, GATHER_TIMEOUT_MS));
    return (await Promise.allSettled(asked)).flatMap((it) => (it.status === 'fulfilled' ? [it.value] : []));
  }

  async catchUp(): Promise<void> {
    await this.gather(PING, undefined);
  }

  share<Event>(name: string, channel: Channel<Event>): Unsubscribe {
    const events = topic<Event>(name);
    this.sharedChannels.set(name, channel);
    const subscriptions = [
      () => this.sharedChannels.delete(name),
      channel.subscribeOwn((event) => this.publish(events, event)),
      this.subscribe(events, (event, from) => from !== this.nodeId && channel.deliver(event)),
      this.missed.subscribe(() => channel.reportMissed()),
    ];
    return () => subscriptions.forEach((unsubscribe) => unsubscribe());
  }

  async close(): Promise<void> {}

  protected deliver(name: string, message: unknown, from: string): void {
    this.#topics.get(name)?.publish([message, from]);
  }

  protected async handle(name: string, question: unknown, from: string): Promise<unknown> {
    const handler = this.#handlers.get(name);
    if (!handler) throw new NoAnswer('The node that has this work is starting or stopping.', false);
    return handler(question as never, from);
  }
}
