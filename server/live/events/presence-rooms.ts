import type { Server } from 'socket.io';
import type { RunPermission } from '../../../src/lib/protocol/access.js';
import type { Activity, RoomId } from '../../../src/lib/protocol/presence.js';
import { AppError, found } from '../../util/errors.js';
import type { RunReader } from '../../replay/run-reader.js';
import { LIMITS } from '../limits.js';
import type { Client } from './client.js';
import type { Places } from './places.js';
import { PresenceRoom, roomKey, targetOf } from './presence-room.js';
import type { Presentations, Seat } from './presentations.js';
import { RoomGroup } from './room-group.js';

export interface PresenceRoomsDeps {
  io: Server;
  runs: RunReader;
  places: Places;
  hasExperiment(experimentId: string): Promise<boolean>;
}

interface Entry {
  room: PresenceRoom;
  group: RoomGroup;
}

/** Blind reviewers may be in an experiment's room, which holds nothing about its arms. */
export const permissionIn = (room: RoomId, inRun: RunPermission): RunPermission =>
  inRun === 'watch' && room.runId === undefined ? 'open' : inRun;

/** The presence room of each run and experiment that someone has open. A room is dropped when its last member leaves. */
export class PresenceRooms {
  readonly #deps: PresenceRoomsDeps;
  readonly #byKey = new Map<string, Entry>();
  readonly #groups = new Map<string, RoomGroup>();
  readonly #joined = new Map<Client, Set<Entry>>();

  constructor(deps: PresenceRoomsDeps) {
    this.#deps = deps;
  }

  async join(client: Client, id: RoomId): Promise<void> {
    const key = roomKey(id);
    const known = this.#byKey.get(key);
    const experimentId = known && id.runId ? null : await this.#experimentOf(id);
    if (!client.socket.connected) return;
    const joined = this.#joined.get(client) ?? new Set();
    if (!(known && joined.has(known)) && joined.size >= LIMITS.roomsPerSocket) {
      throw new AppError('conflict', `A socket may be in ${LIMITS.roomsPerSocket} rooms. Leave one first.`);
    }
    const entry = this.#byKey.get(key) ?? this.#open(id, experimentId);
    this.#joined.set(client, joined.add(entry));
    void client.socket.join(key);
    client.socket.emit('presence', entry.room.join(client));
    await entry.group.greet(client, entry.room);
  }

  update(client: Client, id: RoomId, activity: Partial<Activity>): void {
    const { room, group } = this.#entryOf(client, id);
    room.update(client, activity);
    if ('following' in activity) group.changed();
  }

  /** Lets a member of a room act on its presentation. */
  present<Result>(
    client: Client,
    id: RoomId,
    act: (presentations: Presentations, seat: Seat) => Result,
  ): Result {
    const { room, group } = this.#entryOf(client, id);
    return act(group.presentations, { client, room });
  }

  /** Applies a client's new name or permissions in every room that it has joined. */
  refreshMember(client: Client): void {
    for (const { room, group } of this.#joined.get(client) ?? []) {
      if (!client.may(permissionIn(room.id, 'watch'), targetOf(room.id))) {
        this.leave(client, room.id);
        continue;
      }
      room.refreshMember(client);
      group.presentations.recheck({ client, room });
      group.changed();
    }
  }

  leave(client: Client, id: RoomId): void {
    const entry = this.#byKey.get(roomKey(id));
    const joined = this.#joined.get(client);
    if (!entry || !joined?.delete(entry)) return;
    const { room, group } = entry;
    if (joined.size === 0) this.#joined.delete(client);
    void client.socket.leave(room.key);
    room.leave(client);
    if (room.members.size === 0) {
      this.#byKey.delete(room.key);
      group.rooms.delete(room);
    }
    group.presentations.recheck({ client, room });
    group.changed();
  }

  leaveAll(client: Client): void {
    for (const { room } of this.#joined.get(client) ?? []) this.leave(client, room.id);
  }

  #entryOf(client: Client, id: RoomId): Entry {
    const entry = this.#byKey.get(roomKey(id));
    if (!entry?.room.members.has(client)) throw new AppError('conflict', 'Join the room first.');
    return entry;
  }

  /** Throws not-found unless the room's run or experiment exists. */
  async #experimentOf({ runId, experimentId }: RoomId): Promise<string | null> {
    if (runId !== undefined) return found(await this.#deps.runs.get(runId), 'such run').experimentId;
    return found((await this.#deps.hasExperiment(experimentId)) ? experimentId : null, 'such experiment');
  }

  #open(id: RoomId, experimentId: string | null): Entry {
    const { io, places } = this.#deps;
    const key = roomKey(id);
    const groupKey = experimentId === null ? key : roomKey({ experimentId });
    const group: RoomGroup =
      this.#groups.get(groupKey) ??
      new RoomGroup({
        io,
        places,
        experimentId,
        onEmpty: () => void (this.#groups.get(groupKey) === group && this.#groups.delete(groupKey)),
      });
    const room = new PresenceRoom(id, (change) => io.to(key).emit('presence', change));
    this.#groups.set(groupKey, group);
    group.rooms.add(room);
    const entry = { room, group };
    this.#byKey.set(key, entry);
    return entry;
  }
}
