import { isDeepStrictEqual } from 'node:util';
import type { Activity, Member, PresenceChange, RoomId } from '../../../src/lib/protocol/presence.js';
import { Ticker } from '../ticker.js';
import type { Client } from './client.js';

export const IDLE: Activity = {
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

/** A socket in a room, on any node. Browsers get only `member`. */
export interface Occupant {
  member: Member;
  nodeId: string;
  mayPresentExperiment: boolean;
  /** They may not see what the presenter shows. */
  isLeftOut: boolean;
}

/** Who has one run or experiment open and what they are doing. Changes are batched and broadcast once a tick. */
export class PresenceRoom {
  readonly key: string;
  /** The sockets that are on this node. */
  readonly clients = new Set<Client>();
  readonly #broadcast: (change: PresenceChange) => void;
  readonly #occupants = new Map<string, Occupant>();
  readonly #changed = new Map<string, PresenceChange['members'][number]>();
  readonly #left = new Set<string>();
  readonly #ticker = new Ticker(
    () => this.#flush(),
    () => tickMsFor(this.#occupants.size),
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

  /** By socket id. */
  get occupants(): ReadonlyMap<string, Occupant> {
    return this.#occupants;
  }

  /** What someone who joins is sent. */
  whole(): PresenceChange {
    const members = [...this.#occupants.values()].map(({ member }) => member);
    // The presentation is sent as last broadcast, because the next tick sends everyone the changes since then.
    return { ...this.id, reset: true, members, ...this.#lastBroadcast };
  }

  /** Adds an occupant, or replaces the one with the same socket. */
  put(occupant: Occupant): void {
    const { member } = occupant;
    const known = this.#occupants.get(member.id);
    this.#occupants.set(member.id, occupant);
    this.#left.delete(member.id);
    if (!isDeepStrictEqual(known?.member, member)) this.update(member.id, member);
  }

  update(id: string, fields: Partial<Member>): void {
    const occupant = this.#occupants.get(id);
    if (!occupant) return;
    Object.assign(occupant.member, fields);
    this.#changed.set(id, { ...this.#changed.get(id), ...fields, id });
    this.#ticker.request();
  }

  setPresenting(presenting: Presenting): void {
    if (isDeepStrictEqual(presenting, this.#presenting)) return;
    this.#presenting = presenting;
    this.#ticker.request();
  }

  remove(id: string): void {
    this.#occupants.delete(id);
    this.#changed.delete(id);
    this.#left.add(id);
    if (this.#occupants.size === 0) this.#ticker.cancel();
    else this.#ticker.request();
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
    if (this.clients.size > 0) this.#broadcast(change);
  }
}
