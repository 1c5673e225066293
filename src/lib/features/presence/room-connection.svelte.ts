import { onNotice, socket } from '$lib/client/socket.js';
import type { ConnectionState } from '$lib/client/yjs-connection.js';
import type {
  Activity,
  EventAnswer,
  EventName,
  PresenceChange,
  PresentationChange,
  PresentationStatus,
  RoomId,
} from '$lib/protocol/presence.js';
import { roomKey } from './places.js';
import { Roster } from './roster.svelte.js';
import { SEND_EVERY_MS, throttle } from './throttle.js';

const REFUSALS: Record<number, ConnectionState> = { 403: 'forbidden', 404: 'deleted' };
const RETRY_MS = 1000;

export interface RoomListener {
  /** The room is being joined, for the first time or again. Events sent now take effect after that. */
  joining(): void;
  presentation(status: PresentationStatus | null): void;
}

/** This tab's seat in one room, which it takes again after each reconnection. */
export class RoomConnection {
  readonly roster = new Roster();
  state = $state<ConnectionState>('connecting');
  selfId = $state<string>();
  readonly #socket = socket();
  readonly #listener: RoomListener;
  readonly #activity: Partial<Activity> = {};
  #unsent: Partial<Activity> = {};
  #stopListening: (() => void)[] = [];

  constructor(
    readonly room: RoomId,
    listener: RoomListener,
  ) {
    this.#listener = listener;
  }

  /** `settled` is called once the server has answered, or at once while offline. */
  open(settled: () => void): void {
    this.#socket
      .on('connect', this.#join)
      .on('disconnect', this.#handleDisconnect)
      .on('presence', this.#handlePresence)
      .on('presentation', this.#handlePresentation);
    // Joining again finds out whether this person still may, or may now.
    const key = roomKey(this.room);
    this.#stopListening = [
      onNotice('access', (notice) => notice?.runId === key && this.#recheck()),
      onNotice('experiment-access', (notice) => notice?.id === key && this.#recheck()),
    ];
    if (this.#socket.connected) this.#join(settled);
    else settled();
  }

  /** Stops listening, but keeps the seat until `room:leave` is sent. */
  close(): void {
    for (const stop of this.#stopListening.splice(0)) stop();
    this.#socket
      .off('connect', this.#join)
      .off('disconnect', this.#handleDisconnect)
      .off('presence', this.#handlePresence)
      .off('presentation', this.#handlePresentation);
  }

  get activity(): Readonly<Partial<Activity>> {
    return this.#activity;
  }

  update(activity: Partial<Activity>): void {
    Object.assign(this.#activity, activity);
    Object.assign(this.#unsent, activity);
    this.#sendActivity();
  }

  /** Drops events while offline. Socket.IO would otherwise buffer them and send them when they are stale. */
  send(name: EventName, payload: object = {}, onAnswer?: (answer: EventAnswer) => void): void {
    if (this.#socket.connected)
      this.#socket.emit(name, { ...this.room, ...payload }, ...(onAnswer ? [onAnswer] : []));
  }

  get #isOpen(): boolean {
    return this.#stopListening.length > 0;
  }

  readonly #sendActivity = throttle(SEND_EVERY_MS, () => {
    if (this.#isOpen) this.send('presence:update', this.#unsent);
    this.#unsent = {};
  });

  readonly #join = (settled?: () => void) => {
    if (!this.#isOpen) return;
    this.send('room:join', {}, (answer) => {
      if ('error' in answer) this.#handleRefusal(answer.status);
      settled?.();
    });
    this.send('presence:update', this.#activity);
    this.#listener.joining();
  };

  /** An empty update costs less than a join, and is refused in the same cases. */
  #recheck(): void {
    this.send('presence:update', {}, (answer) => 'error' in answer && this.#join());
  }

  #handleRefusal(status: number): void {
    if (!this.#isOpen) return;
    this.state = REFUSALS[status] ?? 'offline';
    this.roster.clear();
    if (this.state === 'offline') setTimeout(() => this.#join(), RETRY_MS);
    else this.#listener.presentation(null);
  }

  readonly #handleDisconnect = () => {
    if (this.state === 'live') this.state = 'offline';
    this.roster.clear();
  };

  readonly #handlePresence = (change: PresenceChange) => {
    if (roomKey(change) !== roomKey(this.room)) return;
    this.selfId = this.#socket.id;
    this.roster.apply(change);
    this.state = 'live';
  };

  readonly #handlePresentation = (change: PresentationChange) => {
    if (roomKey(change) === roomKey(this.room)) this.#listener.presentation(change.presentation);
  };
}
