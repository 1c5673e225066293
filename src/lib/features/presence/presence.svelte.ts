import { createContext, untrack } from 'svelte';
import { socket } from '$lib/client/socket.js';
import type { ConnectionState } from '$lib/client/yjs-connection.js';
import type { Actor } from '$lib/protocol/access.js';
import type {
  Activity,
  EventName,
  Member,
  PresentationStatus,
  PresenterView,
  RoomId,
  Typing,
} from '$lib/protocol/presence.js';
import { toast } from '$lib/ui/toast.svelte.js';
import { fitView } from './fit-view.js';
import { pageKey, placeKey, roomKey, type Place } from './places.js';
import { RoomConnection } from './room-connection.svelte.js';
import { onePerPerson } from './roster.svelte.js';
import { saveTabMemory, takeTabMemory } from './tab-memory.js';
import { SEND_EVERY_MS, throttle } from './throttle.js';
import { Writing } from './writing.svelte.js';

const TYPING_TIMEOUT_MS = 3000;

const INITIAL_VIEW: PresenterView = {
  turn: 0,
  scroll: null,
  diff: false,
  openTools: [],
  openTurns: [],
  trace: null,
};

/** This tab's presence: the room that it is in, and the presentation that it gives or follows from room to room. */
export class Presence {
  #connection = $state.raw<RoomConnection>();
  /** Kept while offline, so that following, or not, carries on afterwards. */
  presentation = $state.raw<PresentationStatus | null>(null);
  /** Whose presentation has just ended. */
  endedBy = $state.raw<Actor | null>(null);
  large = $state(false);
  /** The index in the session of the run's first turn. */
  firstTurn = $state(0);
  /** What this tab last showed as presenter in this room. */
  presentedView: PresenterView | null = null;

  /** The id of the presentation that this tab gives, even while it has no connection to give it on. */
  #presentedId = $state<string>();
  /** The id of the presentation that this user stopped following. */
  #unfollowedId = $state<string>();
  /** The server has yet to confirm that this tab presents again after a reconnection or a reload. */
  #isResuming = false;
  #beforeReload = takeTabMemory();
  readonly #writing = new Writing();
  #hasJustArrived = false;
  /** The room that following last led to. Whoever arrives there is told if the presentation ended on the way. */
  #ledTo: RoomId | undefined;
  #place: Place | null | undefined;
  /** Pending navigations that follow the presenter. Any other navigation is the user's, and stops following. */
  #expectedPlaces: string[] = [];
  #typingTimer: ReturnType<typeof setTimeout> | undefined;

  readonly room = $derived(this.#connection?.room);
  readonly connection: ConnectionState = $derived(this.#connection?.state ?? 'connecting');
  readonly #members = $derived([...(this.#connection?.roster.members.values() ?? [])]);
  readonly self = $derived(this.#members.find(({ id }) => id === this.#connection?.selfId));
  /** Every other tab in the room, including this user's other tabs. */
  readonly others = $derived(this.#members.filter((member) => member !== this.self));
  /** The other people in the room, with one entry for each. */
  readonly people = $derived(
    onePerPerson(this.others).filter(({ person }) => person.id !== this.self?.person.id),
  );
  readonly presenting = $derived(this.#presentedId !== undefined);
  readonly following = $derived(
    this.presentation !== null && !this.presenting && this.presentation.id !== this.#unfollowedId,
  );
  readonly #shown = $derived(this.presentation?.shown === 'hidden' ? null : this.presentation?.shown);
  readonly #presenterPlace = $derived<Place | undefined>(
    this.#shown
      ? { room: this.#shown.room, trace: this.#shown.view.trace, session: this.#shown.view.session }
      : undefined,
  );
  /** A follower who is writing stays where they are, and catches up afterwards. */
  readonly isPaused = $derived(this.following && this.#writing.isActive);
  /** Where following takes this tab, if anywhere. */
  readonly destination = $derived(this.following && !this.isPaused ? this.#presenterPlace : undefined);
  /** The presenter's view, while this tab follows it and is in the same room. */
  readonly followedView = $derived(
    this.destination && this.#isIn(this.destination.room) ? (this.#shown?.view ?? null) : null,
  );

  constructor() {
    this.#unfollowedId = this.#beforeReload.unfollowedId;
    addEventListener('pagehide', () => {
      const [id, room] = [this.#presentedId, this.room];
      const presented = id && room ? { id, roomKey: roomKey(room), view: this.presentedView } : undefined;
      saveTabMemory({ unfollowedId: this.#unfollowedId, presented });
    });
  }

  /** Moves to a room. The last one is left only afterwards, so that a presenter is never in neither. */
  enter(room: RoomId): void {
    if (this.#isIn(room)) return;
    const [previous, wasPresenting, { presented }] = [this.#connection, this.presenting, this.#beforeReload];
    previous?.close();
    this.presentedView = null;
    if (this.#ledTo && roomKey(this.#ledTo) !== roomKey(room)) this.#ledTo = undefined;
    if (!this.#ledTo) this.endedBy = null;
    this.#hasJustArrived = true;
    if (!previous && presented?.roomKey === roomKey(room)) {
      this.#presentedId = presented.id;
      this.presentedView = presented.view;
      this.#isResuming = true;
    }
    const connection = new RoomConnection(room, {
      joining: () => this.#resume(),
      presentation: (status) => this.#handleStatus(status),
    });
    this.#connection = connection;
    connection.update({ following: this.following });
    connection.open(() => {
      if (!previous) return;
      if (wasPresenting && !this.presenting) this.#stopOnLeaving(previous);
      if (!this.#isIn(previous.room)) previous.send('room:leave');
    });
  }

  leave(): void {
    const connection = this.#connection;
    if (!connection) return;
    if (this.presenting) this.#stopOnLeaving(connection);
    connection.send('room:leave');
    connection.close();
    this.#connection = this.#presentedId = this.#place = this.#ledTo = undefined;
    this.presentation = null;
    this.#beforeReload = {};
    this.#isResuming = false;
  }

  update(activity: Partial<Activity>): void {
    this.#current?.update(activity);
  }

  /** Call on each keystroke. */
  typed(typing: Typing): void {
    const known = this.#current?.activity.typing;
    if (known?.kind !== typing.kind || known.turn !== typing.turn) this.update({ typing });
    clearTimeout(this.#typingTimer);
    this.#typingTimer = setTimeout(() => this.update({ typing: null }), TYPING_TIMEOUT_MS);
  }

  /** The other people whose typing satisfies `matches`. */
  typists(matches: (typing: Typing) => boolean): Member[] {
    return onePerPerson(this.others.filter(({ typing }) => typing && matches(typing)));
  }

  follow(): void {
    this.#unfollowedId = undefined;
  }

  stopFollowing(): void {
    this.#unfollowedId = this.presentation?.id ?? this.#unfollowedId;
  }

  expectNavigation(place: Place): void {
    this.#expectedPlaces.push(placeKey(place));
    this.#ledTo = place.room;
  }

  /** `place` is null on a page that cannot be presented, such as a review queue. */
  navigated(place: Place | null): void {
    const keyOf = (any: Place | null | undefined) => (any ? placeKey(any) : '');
    const key = keyOf(place);
    const moved = this.#place !== undefined && keyOf(this.#place) !== key;
    const wasExpected =
      this.#expectedPlaces.includes(key) || (place !== null && key === keyOf(this.#presenterPlace));
    if (moved && !wasExpected && this.following) this.stopFollowing();
    this.#expectedPlaces = this.#expectedPlaces.slice(this.#expectedPlaces.lastIndexOf(key) + 1);
    this.#place = place;
    this.update({ inTrace: Boolean(place?.trace ?? place?.session) });
  }

  /** Broadcasts a change to the presenter's view. */
  present(change: Partial<PresenterView>): void {
    untrack(() => {
      const inherited = this.#shown && this.#isIn(this.#shown.room) ? this.#shown.view : INITIAL_VIEW;
      this.presentedView = { ...(this.presentedView ?? inherited), ...change };
      this.#sendView();
    });
  }

  /** Sends a presenter command, and shows a toast if the server refuses it. */
  command(name: Exclude<EventName, `${'room' | 'presence'}:${string}`>, member?: Pick<Member, 'id'>): void {
    const payload = name === 'presenter:start' ? { wholeExperiment: true } : { memberId: member?.id };
    this.#current?.send(name, payload, (answer) => 'error' in answer && toast(answer.error, 'danger'));
  }

  /** For callers inside an effect, which must not run again when the room changes. */
  get #current(): RoomConnection | undefined {
    return untrack(() => this.#connection);
  }

  #isIn(room: RoomId): boolean {
    return this.room !== undefined && roomKey(this.room) === roomKey(room);
  }

  readonly #sendView = throttle(SEND_EVERY_MS, () => {
    if (this.presentedView) this.#current?.send('presenter:view', { view: fitView(this.presentedView) });
  });

  #stopOnLeaving(connection: RoomConnection): void {
    connection.send('presenter:stop');
    toast('Your presentation has ended, because you left it.', 'neutral');
  }

  /** Goes on presenting on a new socket, under the same id, so that everyone follows or not as before. */
  #resume(): void {
    if (!this.presenting || this.presentation?.presenterId === socket().id) return;
    this.#isResuming = true;
    this.#current?.send('presenter:start', { wholeExperiment: true, resume: this.#presentedId }, (answer) => {
      this.#isResuming = false;
      if (!('error' in answer)) return this.#sendView();
      this.#presentedId = undefined;
      this.presentedView = null;
      toast(`Your presentation has ended. ${answer.error}`, 'warning');
    });
  }

  #handleStatus(status: PresentationStatus | null): void {
    const [before, wasPresenting, hasJustArrived] = [
      this.presentation,
      this.presenting,
      this.#hasJustArrived,
    ];
    this.presentation = status;
    this.#hasJustArrived = false;
    if (this.#isResuming) return;

    const isOwn = status !== null && status.presenterId === socket().id;
    this.#presentedId = isOwn ? status.id : undefined;
    if (!isOwn) this.presentedView = null;
    if (isOwn && !wasPresenting && before?.presenterId) toast('You are presenting now.');
    if (wasPresenting && !isOwn) this.follow();
    if (status) this.endedBy = null;
    else if (before && !wasPresenting && (!hasJustArrived || this.#ledTo)) this.endedBy = before.presenter;

    if (!hasJustArrived || !status || isOwn) return;
    // The presenter loaded another page of the presentation by its address.
    if (status.presenterId === null && status.id === this.#beforeReload.presented?.id) {
      this.#presentedId = status.id;
      this.#resume();
    } else if (status.id !== before?.id && this.#openedDeepLink()) this.stopFollowing();
  }

  /** Whether the user opened a link to something in particular, which takes priority over following. */
  #openedDeepLink(): boolean {
    const [own, presenters] = [this.#place, this.#presenterPlace];
    if (/[?&]comment=/.test(location.search)) return true;
    if (!own || !presenters) return Boolean(own?.trace ?? own?.session);
    if (own.trace ?? own.session) return pageKey(own) !== pageKey(presenters);
    return own.room.runId !== undefined && !this.#isIn(presenters.room);
  }
}

export const [getPresence, setPresence] = createContext<Presence>();
