import type { Server } from 'socket.io';
import type { PresentationChange, PresentationStatus } from '../../../src/lib/protocol/presence.js';
import { groupBy } from '../../util/group-by.js';
import { log } from '../../util/log.js';
import { Ticker } from '../ticker.js';
import type { Client } from './client.js';
import type { Places } from './places.js';
import { NOT_PRESENTING, tickMsFor, type Occupant, type PresenceRoom } from './presence-room.js';
import type { PresentationSet } from './presentation-set.js';
import type { PresenterState } from './presenter-state.js';

export interface PresentationFeedDeps {
  io: Server;
  places: Places;
  rooms: ReadonlyMap<string, PresenceRoom>;
  set: PresentationSet;
  /** Called when a socket of this node has come to be left out, or no longer is. */
  onLeftOut(room: PresenceRoom, occupant: Occupant): void;
}

/** The part of a presentation that a run's `presence` event has, which every member of the run may see. */
function withinRun(room: PresenceRoom, state: PresenterState | undefined) {
  if (!room.id.runId || !state || state.isAway || !room.occupants.has(state.presenter.id))
    return NOT_PRESENTING;
  const { id, presenter, asking, shown } = state;
  const askingIds = [...asking.keys()].filter((asker) => room.occupants.has(asker));
  const isOwn = shown?.place.room.runId === room.id.runId && shown.place.sessionIds === null;
  return { presentation: { id, presenterId: presenter.id, askingIds }, view: isOwn ? shown.view : null };
}

function statusOf({ id, presenter, isAway, asking, shown }: PresenterState): PresentationStatus {
  return {
    id,
    presenter: presenter.person,
    presenterId: isAway ? null : presenter.id,
    asking: [...asking.values()].map((asker) => ({ id: asker.id, person: asker.person })),
    shown: shown && { room: shown.place.room, view: shown.view },
  };
}

function audienceOf(rooms: PresenceRoom[], { presenterId }: PresentationStatus) {
  const followers = rooms
    .flatMap(({ occupants }) => [...occupants.values()])
    .filter(({ member }) => member.following && member.id !== presenterId);
  const people = (isLeftOut: boolean) =>
    new Set(followers.filter((it) => it.isLeftOut === isLeftOut).map(({ member }) => member.person.id)).size;
  return { following: people(false), leftOut: people(true) };
}

const logFailure = (err: unknown) => log.error({ err }, 'could not broadcast a presentation');

/** Tells each of this node's sockets in a group of rooms as much of its presentation as they may see. */
export class PresentationFeed {
  readonly #deps: PresentationFeedDeps;
  /** The JSON that each socket last got, so that someone who is left out cannot even tell when the view moves. */
  readonly #sent = new WeakMap<Occupant, string>();
  readonly #ticker = new Ticker(
    () => void this.#sendInTurn(),
    () => tickMsFor([...this.#deps.rooms.values()].reduce((sum, { occupants }) => sum + occupants.size, 0)),
  );
  #sending = Promise.resolve();

  constructor(deps: PresentationFeedDeps) {
    this.#deps = deps;
  }

  changed(): void {
    const { rooms, set } = this.#deps;
    for (const room of rooms.values()) room.setPresenting(withinRun(room, set.in(room)));
    if (rooms.size > 0) this.#ticker.request();
  }

  /** Sends someone who has just joined the status, without waiting for a tick. */
  greet(client: Client, occupant: Occupant): Promise<void> {
    this.#sent.delete(occupant);
    return this.#sendInTurn(client);
  }

  /** One at a time, so that an older status cannot overtake a newer one. */
  #sendInTurn(only?: Client): Promise<void> {
    return (this.#sending = this.#sending.then(() => this.#send(only)).catch(logFailure));
  }

  async #send(only?: Client): Promise<void> {
    const { places, set } = this.#deps;
    for (const [state, rooms] of groupBy(this.#deps.rooms.values(), (room) => set.in(room))) {
      const status = state ? statusOf(state) : null;
      const place = state?.shown?.place;
      const leftOut = new Set<Client>();
      const clients = only ? [only] : rooms.flatMap((room) => [...room.clients]);
      if (place) for (const client of clients) if (!(await places.maySee(client, place))) leftOut.add(client);
      // Someone who joined during those checks has not been checked, and gets a greeting of their own.
      const checked = new Set(clients);
      const presentIn = (room: PresenceRoom) => [...room.clients].filter((client) => checked.has(client));
      for (const room of rooms)
        for (const client of presentIn(room)) this.#mark(room, client, leftOut.has(client));

      const hidden: PresentationStatus | null = status && { ...status, shown: 'hidden' };
      const own = status && { ...status, audience: audienceOf(rooms, status) };
      const versionFor = (client: Client) =>
        leftOut.has(client) ? hidden : client.id === status?.presenterId && !only ? own : status;
      for (const room of rooms) {
        for (const [presentation, recipients] of groupBy(presentIn(room), versionFor))
          this.#emit(room, recipients, { ...room.id, presentation });
      }
    }
  }

  #mark(room: PresenceRoom, client: Client, isLeftOut: boolean): void {
    const occupant = room.occupants.get(client.id);
    if (occupant?.isLeftOut === !isLeftOut)
      this.#deps.onLeftOut(room, Object.assign(occupant, { isLeftOut }));
  }

  #emit(room: PresenceRoom, clients: Client[], change: PresentationChange): void {
    const json = JSON.stringify(change);
    const behind = clients
      .flatMap(({ id }) => room.occupants.get(id) ?? [])
      .filter((occupant) => this.#sent.get(occupant) !== json);
    for (const occupant of behind) this.#sent.set(occupant, json);
    // Without any recipient, Socket.IO would send it to everyone.
    if (behind.length > 0)
      this.#deps.io.local.to(behind.map(({ member }) => member.id)).emit('presentation', change);
  }
}
