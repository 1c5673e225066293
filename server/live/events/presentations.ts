import { randomUUID } from 'node:crypto';
import type { Payload, PresenterView } from '../../../src/lib/protocol/presence.js';
import { AppError, found } from '../../util/errors.js';
import type { Client } from './client.js';
import type { Places } from './places.js';
import type { Occupant, PresenceRoom } from './presence-room.js';
import type { PresentationSet } from './presentation-set.js';
import { participantOf, PresenterState } from './presenter-state.js';

/** A socket of this node, in one of its rooms. */
export interface Seat {
  client: Client;
  room: PresenceRoom;
}

/** The same for a socket of any node. */
interface Position {
  occupant: Occupant;
  room: PresenceRoom;
}

export interface PresentationsDeps {
  /** Null for a run that is in no experiment. */
  experimentId: string | null;
  rooms: ReadonlyMap<string, PresenceRoom>;
  places: Places;
  set: PresentationSet;
}

function positionOf({ client, room }: Seat): Position {
  const occupant = room.occupants.get(client.id);
  if (!occupant) throw new AppError('conflict', 'Join the room first.');
  return { occupant, room };
}

/**
 * The rules of presenting in one experiment and its runs, or in one run alone. A room has at most one presentation:
 * either one covers the whole experiment, or each run may have its own.
 */
export class Presentations {
  readonly #deps: PresentationsDeps;
  readonly #set: PresentationSet;

  constructor(deps: PresentationsDeps) {
    this.#deps = deps;
    this.#set = deps.set;
  }

  /** Fails if someone else is presenting. A person may take over from their own other tab or dead socket. */
  start(seat: Seat, { wholeExperiment = false, resume }: Payload<'presenter:start'> = {}): void {
    const { client, room } = seat;
    const position = positionOf(seat);
    const clashing = this.#clashingWith(room);
    const rival = clashing.find(
      ({ isAway, presenter }) => !isAway && presenter.person.id !== client.actor.id,
    );
    if (rival) {
      const what = rival.covers(room) ? '. Ask for control instead' : ' one of this experiment’s runs';
      throw new AppError('conflict', `${rival.presenter.person.name} is presenting${what}.`);
    }
    const own = clashing.find(({ presenter }) => presenter.person.id === client.actor.id);
    // The id of a presentation in another run is not the sender's to take.
    const isFree = !this.#set.all.some((state) => state.id === resume && !clashing.includes(state));
    const state = own ?? this.#create(position, wholeExperiment, isFree ? resume : undefined);
    this.#replace(clashing, state, position);
  }

  take(seat: Seat): void {
    const { client, room } = seat;
    const position = positionOf(seat);
    const current = this.#active(room);
    const isElsewhere = current?.runId === null && current.shown?.place.room.runId !== room.id.runId;
    if (isElsewhere && !client.may('drive', this.#deps.experimentId ?? undefined)) {
      throw new AppError('forbidden', 'You can take control only while the presenter is in your run.');
    }
    this.#replace(this.#clashingWith(room), current ?? this.#create(position, false), position);
  }

  stop(seat: Seat): void {
    this.#set.end(this.#presentedBy(seat));
  }

  async show(seat: Seat, view: PresenterView): Promise<void> {
    if (view.trace && view.session)
      throw new AppError('invalid', 'view: Give a trace or a session, not both.');
    const last = this.#presentedBy(seat).shown?.place;
    const place = await this.#deps.places.of(seat.client, seat.room.id, view, last);
    // Control may have been taken while the place was looked up.
    this.#set.show(this.#presentedBy(seat), { place, view });
  }

  ask(seat: Seat): void {
    const state = this.#active(seat.room);
    if (!state) throw new AppError('conflict', 'Nobody is presenting, so you can start.');
    this.#set.setAsking(state, participantOf(positionOf(seat).occupant), true);
  }

  withdraw(seat: Seat): void {
    const state = this.#set.in(seat.room);
    if (state) this.#set.setAsking(state, participantOf(positionOf(seat).occupant), false);
  }

  give(seat: Seat, memberId: string): void {
    const to = this.#find(seat.room, memberId);
    const state = this.#presentedBy(seat);
    const { mayPresent, person } = to.occupant.member;
    if (!mayPresent) throw new AppError('conflict', `${person.name} may only watch, and cannot present.`);
    this.#replace([], state, to);
  }

  decline(seat: Seat, memberId: string): void {
    const { occupant } = this.#find(seat.room, memberId);
    this.#set.setAsking(this.#presentedBy(seat), participantOf(occupant), false);
  }

  /** Call it when a socket of any node has left `room`, or its name or permissions have changed. */
  refresh(room: PresenceRoom, socketId: string): void {
    const state = this.#set.in(room);
    if (!state) return;
    const occupant = room.occupants.get(socketId) ?? this.positionIn(state, socketId)?.occupant;
    if (!occupant?.member.mayPresent) state.asking.delete(socketId);
    if (!occupant) return;
    if (state.asking.has(socketId)) state.asking.set(socketId, participantOf(occupant));
    if (state.presenter.id === socketId) state.presenter = participantOf(occupant);
  }

  /** The same for a socket of this node, which also decides whether its presentation goes on. */
  recheck({ client, room }: Seat): void {
    this.refresh(room, client.id);
    const state = this.#set.in(room);
    if (state?.presenter.id !== client.id) return;
    if (!client.may('review', state.runId ?? this.#deps.experimentId ?? undefined)) this.#set.end(state);
    else if (!this.positionIn(state, client.id)) this.#set.waitFor(state);
  }

  /** Finds a socket in one of the rooms that a presentation covers. */
  positionIn(state: PresenterState, socketId: string): Position | undefined {
    for (const room of this.#deps.rooms.values()) {
      const occupant = state.covers(room) && room.occupants.get(socketId);
      if (occupant) return { occupant, room };
    }
  }

  #create({ occupant, room }: Position, wholeExperiment: boolean, id: string = randomUUID()): PresenterState {
    return new PresenterState(id, participantOf(occupant), wholeExperiment || !room.id.runId);
  }

  /** Makes `state` the only one of `clashing` that goes on, with this occupant as its presenter. */
  #replace(clashing: PresenterState[], state: PresenterState, { occupant, room }: Position): void {
    for (const other of clashing) if (other !== state) this.#set.end(other);
    const mayWiden = occupant.mayPresentExperiment && this.#set.all.every((other) => other === state);
    state.runId = state.wantsExperiment && mayWiden ? null : (room.id.runId ?? null);
    if (state.runId && state.shown?.place.room.runId !== state.runId) state.shown = null;
    state.handTo(participantOf(occupant));
    for (const id of state.asking.keys()) if (!this.positionIn(state, id)) state.asking.delete(id);
    this.#set.put(state);
  }

  #clashingWith(room: PresenceRoom): PresenterState[] {
    return this.#set.all.filter((state) => !room.id.runId || state.covers(room));
  }

  #active(room: PresenceRoom): PresenterState | undefined {
    const state = this.#set.in(room);
    return state?.isAway ? undefined : state;
  }

  #presentedBy({ client, room }: Seat): PresenterState {
    const state = this.#active(room);
    if (state?.presenter.id !== client.id) throw new AppError('conflict', 'You are not the presenter.');
    return state;
  }

  /** Finds a member in this room, or else in another that the same presentation covers. */
  #find(room: PresenceRoom, memberId: string): Position {
    const [occupant, state] = [room.occupants.get(memberId), this.#set.in(room)];
    if (occupant) return { occupant, room };
    return found(state && this.positionIn(state, memberId), 'such member in this room');
  }
}
