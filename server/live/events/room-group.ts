import type { Server } from 'socket.io';
import type { Activity, RoomId } from '../../../src/lib/protocol/presence.js';
import type { Bus } from '../../cluster/bus.js';
import { Replica } from '../../cluster/replica.js';
import type { Client } from './client.js';
import type { Places } from './places.js';
import { IDLE, PresenceRoom, roomKey, targetOf, type Occupant } from './presence-room.js';
import { PresentationFeed } from './presentation-feed.js';
import { PresentationSet, type PresentationUpdate } from './presentation-set.js';
import { Presentations, type Seat } from './presentations.js';

export interface RoomGroupDeps {
  io: Server;
  bus: Bus;
  places: Places;
  /** The key of the experiment's room, or of the run's if it is in no experiment. */
  key: string;
  experimentId: string | null;
  /** Called once this node has no more use for it. */
  onEmpty(): void;
}

/** What a node tells the others about its own sockets. */
type Update =
  | { type: 'put'; room: RoomId; occupant: Occupant }
  | { type: 'activity'; room: RoomId; id: string; activity: Partial<Activity> }
  | { type: 'leave'; room: RoomId; id: string }
  | PresentationUpdate;

/**
 * The rooms that one presentation can span. Each node that has a socket in them keeps a copy of who is there, on all
 * nodes, and sends it to its own sockets. So a browser gets one broadcast a tick, however many nodes there are.
 */
export class RoomGroup {
  readonly presentations: Presentations;
  readonly #deps: RoomGroupDeps;
  readonly #rooms = new Map<string, PresenceRoom>();
  readonly #set: PresentationSet;
  readonly #feed: PresentationFeed;
  readonly #replica: Replica<Update[]>;
  #joining = 0;

  constructor(deps: RoomGroupDeps) {
    const [{ bus, key }, rooms] = [deps, this.#rooms];
    this.#deps = deps;
    const set = (this.#set = new PresentationSet({
      bus,
      isIn: (state, id) => this.presentations.positionIn(state, id) !== undefined,
      send: (update) => this.#replica.send([update]),
      changed: () => this.#changed(),
    }));
    this.presentations = new Presentations({ ...deps, rooms, set });
    this.#feed = new PresentationFeed({
      ...deps,
      rooms,
      set,
      onLeftOut: (...seat) => this.#announce(...seat),
    });
    this.#replica = new Replica<Update[]>(bus, `presence:${key}`, {
      whole: () => [
        ...this.#occupantsOn(bus.nodeId).map(({ room, occupant }): Update => ({
          type: 'put',
          room: room.id,
          occupant,
        })),
        ...set.whole(),
      ],
      apply: (updates, from, isWhole) => this.#apply(updates, from, isWhole),
      forget: (nodeId) => {
        set.nodeGone(nodeId);
        this.#apply([], nodeId, true);
      },
    });
  }

  get experimentId(): string | null {
    return this.#deps.experimentId;
  }

  /** Whether one of this node's sockets is in the room with this key. */
  has(key: string): boolean {
    return (this.#rooms.get(key)?.clients.size ?? 0) > 0;
  }

  /** `onSeated` is called before anything is sent to the client, and not at all if it disconnects first. */
  async join(client: Client, id: RoomId, onSeated: (room: PresenceRoom) => void): Promise<void> {
    this.#joining++;
    await this.#replica.ready;
    this.#joining--;
    if (client.socket.connected) {
      const room = this.#room(id);
      const occupant = room.occupants.get(client.id) ?? {
        member: {
          ...IDLE,
          id: client.id,
          person: client.actor,
          mayPresent: client.may('review', targetOf(id)),
        },
        nodeId: this.#deps.bus.nodeId,
        mayPresentExperiment: this.#mayPresentExperiment(client),
        isLeftOut: false,
      };
      room.clients.add(client);
      room.put(occupant);
      onSeated(room);
      this.#announce(room, occupant);
      client.socket.emit('presence', room.whole());
      await this.#feed.greet(client, occupant);
    }
    this.#changed();
  }

  update({ client: { id }, room }: Seat, given: Partial<Activity>): void {
    // Blind reviewers are in an experiment's room, and pointers and selections quote the page.
    const isSafe = ([field]: [string, unknown]) => field === 'following' || field === 'typing';
    const activity = room.id.runId ? given : Object.fromEntries(Object.entries(given).filter(isSafe));
    room.update(id, activity);
    this.#replica.send([{ type: 'activity', room: room.id, id, activity }]);
    if ('following' in activity) this.#changed();
  }

  /** Applies a client's new name or permissions. */
  refresh({ client, room }: Seat): void {
    const occupant = room.occupants.get(client.id)!;
    const [person, mayPresent] = [client.actor, client.may('review', targetOf(room.id))];
    if (occupant.member.person !== person || occupant.member.mayPresent !== mayPresent)
      room.update(client.id, { person, mayPresent });
    occupant.mayPresentExperiment = this.#mayPresentExperiment(client);
    this.#announce(room, occupant);
    this.presentations.recheck({ client, room });
    this.#changed();
  }

  leave({ client, room }: Seat): void {
    room.clients.delete(client);
    this.#replica.send([{ type: 'leave', room: room.id, id: client.id }]);
    this.#remove(room, client.id);
    this.presentations.recheck({ client, room });
    this.#changed();
  }

  close(): void {
    this.#replica.close();
    this.#set.close();
  }

  #mayPresentExperiment(client: Client): boolean {
    const { experimentId } = this.#deps;
    return experimentId !== null && client.may('review', experimentId);
  }

  #announce(room: PresenceRoom, occupant: Occupant): void {
    this.#replica.send([{ type: 'put', room: room.id, occupant }]);
  }

  #apply(updates: Update[], from: string, isWhole: boolean): void {
    if (isWhole) {
      const kept = new Set(
        updates.map((it) => it.type === 'put' && roomKey(it.room) + it.occupant.member.id),
      );
      for (const { room, occupant } of this.#occupantsOn(from))
        if (!kept.has(room.key + occupant.member.id)) this.#remove(room, occupant.member.id);
    }
    for (const update of updates) {
      if (update.type === 'put') {
        const room = this.#room(update.room);
        room.put(update.occupant);
        this.presentations.refresh(room, update.occupant.member.id);
      } else if (update.type === 'activity' || update.type === 'leave') {
        const room = this.#rooms.get(roomKey(update.room));
        if (update.type === 'activity') room?.update(update.id, update.activity);
        else if (room) this.#remove(room, update.id);
      } else this.#set.apply(update, from);
    }
    if (isWhole || updates.some((it) => it.type !== 'activity' || 'following' in it.activity))
      this.#changed();
  }

  #remove(room: PresenceRoom, id: string): void {
    room.remove(id);
    if (room.occupants.size === 0) this.#rooms.delete(room.key);
    this.presentations.refresh(room, id);
  }

  #room(id: RoomId): PresenceRoom {
    const key = roomKey(id);
    const room =
      this.#rooms.get(key) ??
      new PresenceRoom(id, (change) => this.#deps.io.local.to(key).emit('presence', change));
    this.#rooms.set(key, room);
    return room;
  }

  #occupantsOn(nodeId: string): { room: PresenceRoom; occupant: Occupant }[] {
    return [...this.#rooms.values()].flatMap((room) =>
      [...room.occupants.values()]
        .filter((it) => it.nodeId === nodeId)
        .map((occupant) => ({ room, occupant })),
    );
  }

  /** Call it after any change to a presentation, to who is in a room, or to what they may see. */
  #changed(): void {
    this.#feed.changed();
    if (this.#joining > 0 || [...this.#rooms.values()].some(({ clients }) => clients.size > 0)) return;
    const { bus, onEmpty } = this.#deps;
    if (!this.#set.all.some(({ isAway, presenter }) => isAway || presenter.nodeId === bus.nodeId)) onEmpty();
  }
}
