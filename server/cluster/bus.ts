import type { Channel, Unsubscribe } from '../util/channel.js';
import { AppError } from '../util/errors.js';

/** A name to publish under. The second field exists only as a type. */
export interface Topic<Message> {
  name: string;
  message?: (message: Message) => Message;
}

/** A name to send requests to. The second field exists only as a type. */
export interface Method<Question, Answer> {
  name: string;
  call?: (question: Question) => Answer;
}

export const topic = <Message>(name: string): Topic<Message> => ({ name });
export const method = <Question, Answer>(name: string): Method<Question, Answer> => ({ name });

/** Call it to unsubscribe. `ready` resolves once the other nodes' messages arrive, or Redis is known to be away. */
export type Subscription = Unsubscribe & { ready: Promise<void> };

/** A request got no answer. Unless `mayHaveRun`, it never reached a handler. */
export class NoAnswer extends AppError {
  constructor(
    reason: string,
    readonly mayHaveRun: boolean,
  ) {
    super('unavailable', `${reason} Retry shortly.`);
  }
}

/**
 * Carries messages between nodes. They are copied as by `structuredClone`, and those of one node arrive in the order
 * in which it sent them. They can be lost, so what matters is committed first, and read again after `missed`.
 */
export interface Bus {
  /** New at every start. */
  readonly nodeId: string;
  /** False if there can be no other node. */
  readonly isShared: boolean;
  readonly connected: boolean;
  /** False while Redis is away, or while a node that uses the database is not heard through it. */
  readonly reachesAll: boolean;
  /** The other nodes that were heard lately. */
  readonly nodes: readonly string[];
  /** A node has stopped, or has gone silent. A silent one may come back. */
  readonly departures: Channel<string>;
  /** Messages to this node may have been lost, on any topic. */
  readonly missed: Channel<void>;

  /** Never throws. This node's own subscribers get the message at once, and not a copy of it. */
  publish<Message>(topic: Topic<Message>, message: Message): void;
  subscribe<Message>(topic: Topic<Message>, listener: (message: Message, from: string) => void): Subscription;

  answer<Question, Answer>(
    method: Method<Question, Answer>,
    handler: (question: Question, from: string) => Answer | Promise<Answer>,
  ): Unsubscribe;
  /** Throws what the handler threw, or `NoAnswer`. */
  request<Question, Answer>(
    nodeId: string,
    method: Method<Question, Answer>,
    question: Question,
    timeoutMs?: number,
  ): Promise<Answer>;

  /** Asks all other nodes, and returns the answers of those that give one within a second. */
  gather<Question, Answer>(method: Method<Question, Answer>, question: Question): Promise<Answer[]>;
  /** Resolves once the other nodes have heard all that this one has sent, and it has heard all that they have. */
  catchUp(): Promise<void>;

  /** Joins a channel to those of the same name on the other nodes. */
  share<Event>(name: string, channel: Channel<Event>): Unsubscribe;

  close(): Promise<void>;
}
