import { isDeepStrictEqual } from 'node:util';
import type { Activity, Member, PresenceChange, RoomId } from '../../../src/lib/protocol/presence.js';
import { found } from '../../util/errors.js';
import { Ticker } from '../ticker.js';
import type { Client } from './client.js';

const IDLE: Activity = {
  turn: null,
  inTrace: false,
  following: false,
  typing: null,
  pointer: null,
  selection: null,
};

/** Each broadcast sends every moving pointer to every member, so large rooms broadcast less often. */
export const tickMsFor = (members: number): number => Math.min(1000, Math.max(50, members * 2));

export const roomKey = ({ runId, experimentId }: RoomId): string =>
  runId === undefined ? `experiment:${experimentId}` : `run:${runId}`;

/** The id that permissions are checked on. */
export const targetOf = (room: RoomId): string => room.runId ?? room.experimentId;

type Presenting = Required<Pick<PresenceChange, 'presentation' | 'view'>>;
export const NOT_PRESENTING: Presenting = { presentation: null, view: null };

/** Who has one run or experiment open and what they are doing. Changes are batched and broadcast once a tick. */
export class PresenceRoom {
  readonly key: string;
  readonly #broadcast: (change: PresenceChange) => void;
  readonly #members = new Map<Client, Member>();
  readonly #changed = new Map<string, PresenceChange['members'][number]>();
  readonly #left = new Set<string>();
  readonly #ticker = new Ticker(
    () => this.#flush(),
    () => tickMsFor(this.#members.size),
  );
  #presenting = NOT_PRESENTING;
  #lastBroadcast = NOT_PRESENTING;

  constructor(
    readonly id: RoomId,
    broadcast: (change: PresenceChange) => void,
  ) {
    this.key = roomKey(id);
    this.#broadcast = broadcast;
  }

  get members(): ReadonlyMap<Client, Member> {
    return this.#members;
  }

  mayPresent(client: Client): boolean {
    return client.may('review', targetOf(this.id));
  }

  /** Adds a member, and returns the room's full state to send to them. */
  join(client: Client): PresenceChange {
    const { id, actor: person } = client;
    const member = this.#members.get(client) ?? { ...IDLE, id, person, mayPresent: this.mayPresent(client) };
    this.#members.set(client, member);
    this.#left.delete(id);
    this.#set(client, member);
    // The presentation is sent as last broadcast, because the next tick sends everyone the changes since then.
    return { ...this.id, reset: true, members: [...this.#members.values()], ...this.#lastBroadcast };
  }

  update(client: Client, activity: Partial<Activity>): void {
    // Blind reviewers are in an experiment's room, and pointers and selections quote the page.
    const isSafe = ([field]: [string, unknown]) => field === 'following' || field === 'typing';
    this.#set(client, this.id.runId ? activity : Object.fromEntries(Object.entries(activity).filter(isSafe)));
  }

  /** Applies a member's new name or permissions. */
  refreshMember(client: Client): void {
    const member = this.#members.get(client);
    const [person, mayPresent] = [client.actor, this.mayPresent(client)];
    if (member?.person !== person || member.mayPresent !== mayPresent)
      this.#set(client, { person, mayPresent });
  }

  setPresenting(presenting: Presenting): void {
    if (isDeepStrictEqual(presenting, this.#presenting)) return;
    this.#presenting = presenting;
    this.#ticker.request();
  }

  leave(client: Client): void {
    this.#members.delete(client);
    this.#changed.delete(client.id);
    this.#left.add(client.id);
    if (this.#members.size === 0) this.#ticker.cancel();
    else this.#ticker.request();
  }

  #set(client: Client, fields: Partial<Member>): void {
    const { id } = client;
    Object.assign(found(this.#members.get(client), 'such member in this room'), fields);
    this.#changed.set(id, { ...this.#changed.get(id), ...fields, id });
    this.#ticker.request();
  }

  #flush(): void {
    const { presentation, view } = this.#presenting;
    const change: PresenceChange = { ...this.id, members: [...this.#changed.values()] };
    if (this.#left.size > 0) change.leftIds = [...this.#left];
    if (!isDeepStrictEqual(presentation, this.#lastBroadcast.presentation))
      change.presentation = presentation;
    if (view !== this.#lastBroadcast.view) change.view = view;
    this.#lastBroadcast = this.#presenting;
    this.#changed.clear();
    this.#left.clear();
    this.#broadcast(change);
  }
}
