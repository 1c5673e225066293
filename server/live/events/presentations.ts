import type { Payload, PresenterView } from '../../../src/lib/protocol/presence.js';
import { AppError, found } from '../../util/errors.js';
import { LIMITS } from '../limits.js';
import type { Client } from './client.js';
import type { Places } from './places.js';
import type { PresenceRoom } from './presence-room.js';
import { PresenterState } from './presenter-state.js';

/** A socket in one of its rooms. */
export interface Seat {
  client: Client;
  room: PresenceRoom;
}

export interface PresentationsDeps {
  /** Null for a run that is in no experiment. */
  experimentId: string | null;
  rooms: ReadonlySet<PresenceRoom>;
  places: Places;
  changed(): void;
}

/**
 * The presentations in one experiment and its runs, or in one run alone. A room has at most one: either
 * one covers the whole experiment, or each run may have its own.
 */
export class Presentations {
  readonly #deps: PresentationsDeps;
  readonly #all = new Set<PresenterState>();

  constructor(deps: PresentationsDeps) {
    this.#deps = deps;
  }

  get isEmpty(): boolean {
    return this.#all.size === 0;
  }

  in(room: PresenceRoom): PresenterState | undefined {
    return [...this.#all].find((state) => state.covers(room));
  }

  /** Fails if someone else is presenting. A person may take over from their own other tab or dead socket. */
  start(seat: Seat, { wholeExperiment = false, resume }: Payload<'presenter:start'> = {}): void {
    const { client, room } = seat;
    const clashing = this.#clashingWith(room);
    const rival = clashing.find(({ isAway, presenter }) => !isAway && presenter.actor.id !== client.actor.id);
    if (rival) {
      const what = rival.covers(room) ? '. Ask for control instead' : ' one of this experiment’s runs';
      throw new AppError('conflict', `${rival.presenter.actor.name} is presenting${what}.`);
    }
    const own = clashing.find(({ presenter }) => presenter.actor.id === client.actor.id);
    this.#replace(
      clashing,
      own ?? new PresenterState(client, wholeExperiment || !room.id.runId, resume),
      seat,
    );
  }

  take(seat: Seat): void {
    const { client, room } = seat;
    const current = this.#active(room);
    const isElsewhere = current?.runId === null && current.shown?.place.room.runId !== room.id.runId;
    if (isElsewhere && !client.may('drive', this.#deps.experimentId ?? undefined)) {
      throw new AppError('forbidden', 'You can take control only while the presenter is in your run.');
    }
    this.#replace(this.#clashingWith(room), current ?? new PresenterState(client, !room.id.runId), seat);
  }

  stop(seat: Seat): void {
    this.#end(this.#presentedBy(seat));
  }

  async show(seat: Seat, view: PresenterView): Promise<void> {
    if (view.trace && view.session)
      throw new AppError('invalid', 'view: Give a trace or a session, not both.');
    const last = this.#presentedBy(seat).shown?.place;
    const place = await this.#deps.places.of(seat.client, seat.room.id, view, last);
    // Control may have been taken while the place was looked up.
    this.#presentedBy(seat).shown = { place, view };
    this.#deps.changed();
  }

  ask({ client, room }: Seat): void {
    const state = this.#active(room);
    if (!state) throw new AppError('conflict', 'Nobody is presenting, so you can start.');
    if (client !== state.presenter) state.asking.add(client);
    this.#deps.changed();
  }

  withdraw({ client, room }: Seat): void {
    this.in(room)?.asking.delete(client);
    this.#deps.changed();
  }

  give(seat: Seat, memberId: string): void {
    const to = this.#seatOf(seat, memberId);
    const state = this.#presentedBy(seat);
    if (!to.room.mayPresent(to.client)) {
      throw new AppError('conflict', `${to.client.actor.name} may only watch, and cannot present.`);
    }
    this.#replace([], state, to);
  }

  decline(seat: Seat, memberId: string): void {
    const { client } = this.#seatOf(seat, memberId);
    this.#presentedBy(seat).asking.delete(client);
    this.#deps.changed();
  }

  /** Call it when a client has left `room`, or their permissions have changed. */
  recheck({ client, room }: Seat): void {
    const state = this.in(room);
    if (!state) return;
    const isHere = this.#roomsOf(state).some(({ members }) => members.has(client));
    if (!isHere || !room.mayPresent(client)) state.asking.delete(client);
    if (client === state.presenter) {
      if (!client.may('review', state.runId ?? this.#deps.experimentId ?? undefined)) this.#end(state);
      else if (!isHere) state.waitForPresenter(LIMITS.presenterAwayMs, () => this.#end(state));
    }
  }

  /** Makes `state` the only one of `clashing` that goes on, with the seat's client as its presenter. */
  #replace(clashing: PresenterState[], state: PresenterState, { client, room }: Seat): void {
    for (const other of clashing) if (other !== state) this.#forget(other);
    const { experimentId } = this.#deps;
    this.#all.add(state);
    const mayWiden = experimentId !== null && this.#all.size === 1 && client.may('review', experimentId);
    state.runId = state.wantsExperiment && mayWiden ? null : (room.id.runId ?? null);
    if (state.runId && state.shown?.place.room.runId !== state.runId) state.shown = null;
    state.handTo(client);
    const rooms = this.#roomsOf(state);
    for (const asker of state.asking)
      if (!rooms.some(({ members }) => members.has(asker))) state.asking.delete(asker);
    this.#deps.changed();
  }

  #end(state: PresenterState): void {
    this.#forget(state);
    this.#deps.changed();
  }

  #forget(state: PresenterState): void {
    state.stopWaiting();
    this.#all.delete(state);
  }

  #clashingWith(room: PresenceRoom): PresenterState[] {
    return [...this.#all].filter((state) => !room.id.runId || state.covers(room));
  }

  #active(room: PresenceRoom): PresenterState | undefined {
    const state = this.in(room);
    return state?.isAway ? undefined : state;
  }

  #presentedBy({ client, room }: Seat): PresenterState {
    const state = this.#active(room);
    if (state?.presenter !== client) throw new AppError('conflict', 'You are not the presenter.');
    return state;
  }

  #roomsOf(state: PresenterState): PresenceRoom[] {
    return [...this.#deps.rooms].filter((room) => state.covers(room));
  }

  /** Finds a member in the seat's own room, or else in another that the same presentation covers. */
  #seatOf({ room: own }: Seat, memberId: string): Seat {
    const state = this.in(own);
    const seats = [own, ...(state ? this.#roomsOf(state) : [])].flatMap((room) =>
      [...room.members.keys()].map((client) => ({ client, room })),
    );
    return found(
      seats.find(({ client }) => client.id === memberId),
      'such member in this room',
    );
  }
}
