import type { Server } from 'socket.io';
import type { Member, PresentationChange, PresentationStatus } from '../../../src/lib/protocol/presence.js';
import { groupBy } from '../../util/group-by.js';
import { log } from '../../util/log.js';
import { Ticker } from '../ticker.js';
import type { Client } from './client.js';
import type { Places } from './places.js';
import { NOT_PRESENTING, tickMsFor, type PresenceRoom } from './presence-room.js';
import { Presentations } from './presentations.js';
import type { PresenterState } from './presenter-state.js';

export interface RoomGroupDeps {
  io: Server;
  places: Places;
  experimentId: string | null;
  /** Called once it has neither a room nor a presentation. */
  onEmpty(): void;
}

/** The part of a presentation that a run's `presence` event has, which every member of the run may see. */
function withinRun(room: PresenceRoom, state: PresenterState | undefined) {
  if (!room.id.runId || !state || state.isAway || !room.members.has(state.presenter)) return NOT_PRESENTING;
  const { id, presenter, asking, shown } = state;
  const askingIds = [...asking].filter((asker) => room.members.has(asker)).map((asker) => asker.id);
  const isOwn = shown?.place.room.runId === room.id.runId && shown.place.sessionIds === null;
  return { presentation: { id, presenterId: presenter.id, askingIds }, view: isOwn ? shown.view : null };
}

function statusOf({ id, presenter, isAway, asking, shown }: PresenterState): PresentationStatus {
  return {
    id,
    presenter: presenter.actor,
    presenterId: isAway ? null : presenter.id,
    asking: [...asking].map((asker) => ({ id: asker.id, person: asker.actor })),
    shown: shown && { room: shown.place.room, view: shown.view },
  };
}

/** The rooms that one presentation can span. It tells each socket in them as much of it as they may see. */
export class RoomGroup {
  readonly rooms = new Set<PresenceRoom>();
  readonly presentations: Presentations;
  readonly #deps: RoomGroupDeps;
  /** The JSON that each member last got, so that someone who is left out cannot even tell when the view moves. */
  readonly #sent = new WeakMap<Member, string>();
  readonly #ticker = new Ticker(
    () => void this.#sendInTurn(),
    () => tickMsFor([...this.rooms].reduce((sum, { members }) => sum + members.size, 0)),
  );
  #sending = Promise.resolve();

  constructor(deps: RoomGroupDeps) {
    this.#deps = deps;
    this.presentations = new Presentations({ ...deps, rooms: this.rooms, changed: () => this.changed() });
  }

  /** Call it after any change to a presentation, to who is in a room, or to what they may see. */
  changed(): void {
    for (const room of this.rooms) room.setPresenting(withinRun(room, this.presentations.in(room)));
    if (this.rooms.size > 0) this.#ticker.request();
    else if (this.presentations.isEmpty) this.#deps.onEmpty();
  }

  /** Sends someone who has just joined the status, without waiting for a tick. */
  async greet(client: Client, room: PresenceRoom): Promise<void> {
    const member = room.members.get(client);
    if (member) this.#sent.delete(member);
    await this.#sendInTurn(client);
    this.changed();
  }

  /** One at a time, so that an older status cannot overtake a newer one. */
  #sendInTurn(only?: Client): Promise<void> {
    return (this.#sending = this.#sending.then(() => this.#send(only)).catch(logFailure));
  }

  async #send(only?: Client): Promise<void> {
    for (const [state, rooms] of groupBy(this.rooms, (room) => this.presentations.in(room))) {
      const status = state ? statusOf(state) : null;
      const place = state?.shown?.place;
      const leftOut = new Set<Client>();
      const clients = only ? [only] : rooms.flatMap(({ members }) => [...members.keys()]);
      if (place) {
        for (const client of clients)
          if (!(await this.#deps.places.maySee(client, place))) leftOut.add(client);
      }
      // Someone who joined during those checks has not been checked, and gets a greeting of their own.
      const checked = new Set(clients);
      const hidden: PresentationStatus | null = status && { ...status, shown: 'hidden' };
      const own = status && { ...status, audience: audienceOf(rooms, status, leftOut) };
      for (const room of rooms) {
        const present = [...room.members.keys()].filter((client) => checked.has(client));
        const versionFor = (client: Client) =>
          leftOut.has(client) ? hidden : client.id === status?.presenterId && !only ? own : status;
        for (const [presentation, recipients] of groupBy(present, versionFor))
          this.#emit(room, recipients, { ...room.id, presentation });
      }
    }
  }

  #emit(room: PresenceRoom, clients: Client[], change: PresentationChange): void {
    const json = JSON.stringify(change);
    const behind = clients
      .flatMap((client) => room.members.get(client) ?? [])
      .filter((member) => this.#sent.get(member) !== json);
    for (const member of behind) this.#sent.set(member, json);
    // Without any recipient, Socket.IO would send it to everyone.
    if (behind.length > 0) this.#deps.io.to(behind.map(({ id }) => id)).emit('presentation', change);
  }
}

const logFailure = (err: unknown) => log.error({ err }, 'could not broadcast a presentation');

function audienceOf(rooms: PresenceRoom[], { presenterId }: PresentationStatus, leftOut: Set<Client>) {
  const followers = rooms
    .flatMap(({ members }) => [...members])
    .flatMap(([client, { following }]) => (following && client.id !== presenterId ? [client] : []));
  const people = (clients: Client[]) => new Set(clients.map(({ actor }) => actor.id)).size;
  return {
    following: people(followers.filter((client) => !leftOut.has(client))),
    leftOut: people(followers.filter((client) => leftOut.has(client))),
  };
}
