import type { Server } from 'socket.io';
import type { RunPermission } from '../../../src/lib/protocol/access.js';
import type { Activity, RoomId } from '../../../src/lib/protocol/presence.js';
import type { Bus } from '../../cluster/bus.js';
import { AppError, found } from '../../util/errors.js';
import type { RunReader } from '../../replay/run-reader.js';
import { LIMITS } from '../limits.js';
import type { Client } from './client.js';
import type { Places } from './places.js';
import { roomKey, targetOf } from './presence-room.js';
import type { Presentations, Seat } from './presentations.js';
import { RoomGroup } from './room-group.js';

export interface PresenceRoomsDeps {
  io: Server;
  bus: Bus;
  runs: RunReader;
  places: Places;
  hasExperiment(experimentId: string): Promise<boolean>;
}

type Entry = Seat & { group: RoomGroup };

/** Blind reviewers may be in an experiment's room, which holds nothing about its arms. */
export const permissionIn = (room: RoomId, inRun: RunPermission): RunPermission =>
  inRun === 'watch' && room.runId === undefined ? 'open' : inRun;

/** The presence room of each run and experiment that someone has open. A room is dropped when its last member leaves. */
export class PresenceRooms {
  readonly #deps: PresenceRoomsDeps;
  readonly #groups = new Map<string, RoomGroup>();
  /** Each client's rooms, by key. */
  readonly #joined = new Map<Client, Map<string, Entry>>();

  constructor(deps: PresenceRoomsDeps) {
    this.#deps = deps;
  }

  async join(client: Client, id: RoomId): Promise<void> {
    const key = roomKey(id);
    const open = id.runId ? [...this.#groups.values()].find((group) => group.has(key)) : undefined;
    const experimentId = open ? open.experimentId : await this.#experimentOf(id);
    const joined = this.#joined.get(client) ?? new Map<string, Entry>();
    if (!joined.has(key) && joined.size >= LIMITS.roomsPerSocket) {
      throw new AppError('conflict', `A socket may be in ${LIMITS.roomsPerSocket} rooms. Leave one first.`);
    }
    const group = this.#group(experimentId === null ? key : roomKey({ experimentId }), experimentId);
    await group.join(client, id, (room) => {
      this.#joined.set(client, joined.set(key, { client, room, group }));
      void client.socket.join(key);
    });
  }

  update(client: Client, id: RoomId, activity: Partial<Activity>): void {
    const entry = this.#entryOf(client, id);
    entry.group.update(entry, activity);
  }

  /** Lets a member of a room act on its presentation. With `catchUp`, it first hears what was done on other nodes. */
  async present(
    client: Client,
    id: RoomId,
    { catchUp }: { catchUp: boolean },
    act: (presentations: Presentations, seat: Seat) => void | Promise<void>,
  ): Promise<void> {
    if (catchUp) await this.#deps.bus.catchUp();
    const entry = this.#entryOf(client, id);
    await act(entry.group.presentations, entry);
  }

  /** Applies a client's new name or permissions in every room that it has joined. */
  refreshMember(client: Client): void {
    for (const entry of this.#joined.get(client)?.values() ?? []) {
      const { id } = entry.room;
      if (client.may(permissionIn(id, 'watch'), targetOf(id))) entry.group.refresh(entry);
      else this.leave(client, id);
    }
  }

  leave(client: Client, id: RoomId): void {
    const key = roomKey(id);
    const joined = this.#joined.get(client);
    const entry = joined?.get(key);
    if (!joined || !entry) return;
    joined.delete(key);
    if (joined.size === 0) this.#joined.delete(client);
    void client.socket.leave(key);
    entry.group.leave(entry);
  }

  leaveAll(client: Client): void {
    for (const { room } of this.#joined.get(client)?.values() ?? []) this.leave(client, room.id);
  }

  close(): void {
    for (const group of this.#groups.values()) group.close();
  }

  #entryOf(client: Client, id: RoomId): Entry {
    const entry = this.#joined.get(client)?.get(roomKey(id));
    if (!entry) throw new AppError('conflict', 'Join the room first.');
    return entry;
  }

  /** Throws not-found unless the room's run or experiment exists. */
  async #experimentOf({ runId, experimentId }: RoomId): Promise<string | null> {
    if (runId !== undefined) return found(await this.#deps.runs.get(runId), 'such run').experimentId;
    return found((await this.#deps.hasExperiment(experimentId)) ? experimentId : null, 'such experiment');
  }

  #group(key: string, experimentId: string | null): RoomGroup {
    const onEmpty = () => {
      group.close();
      if (this.#groups.get(key) === group) this.#groups.delete(key);
    };
    const group: RoomGroup =
      this.#groups.get(key) ?? new RoomGroup({ ...this.#deps, key, experimentId, onEmpty });
    this.#groups.set(key, group);
    return group;
  }
}
