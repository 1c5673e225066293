import type { Actor } from '../../../src/lib/protocol/access.js';
import type { PresenterView } from '../../../src/lib/protocol/presence.js';
import type { Place } from './places.js';
import type { Occupant, PresenceRoom } from './presence-room.js';

/** A socket on any node. */
export interface Participant {
  id: string;
  person: Actor;
  nodeId: string;
}

export const participantOf = ({ member: { id, person }, nodeId }: Occupant): Participant => ({
  id,
  person,
  nodeId,
});

export type Shown = { place: Place; view: PresenterView } | null;

/** A presentation as it is sent to other nodes. */
export interface PresenterSnapshot extends Pick<
  PresenterState,
  'id' | 'stamp' | 'wantsExperiment' | 'runId' | 'presenter' | 'shown'
> {
  asking: Participant[];
  /** How much longer the presenter is waited for. Null if they are here. */
  awayMs: number | null;
}

/** One presentation: who gives it, what they show, and who has asked for control. */
export class PresenterState {
  /** Orders the changes of control, on whichever nodes they were made. */
  stamp = '';
  /** The run that it is confined to, or null if it covers an experiment and all its runs. */
  runId: string | null = null;
  shown: Shown = null;
  /** By socket id. */
  readonly asking = new Map<string, Participant>();
  #away: { timer: NodeJS.Timeout; until: number } | undefined;

  constructor(
    readonly id: string,
    /** While they are away, this is the socket that they last had. */
    public presenter: Participant,
    /** It covers the experiment whenever its presenter may present there. */
    readonly wantsExperiment: boolean,
  ) {}

  get isAway(): boolean {
    return this.#away !== undefined;
  }

  covers(room: PresenceRoom): boolean {
    return this.runId === null || this.runId === room.id.runId;
  }

  handTo(presenter: Participant): void {
    this.stopWaiting();
    this.presenter = presenter;
    this.asking.delete(presenter.id);
  }

  /** Calls `giveUp` unless the presenter is back within `ms`. */
  waitForPresenter(ms: number, giveUp: () => void): void {
    this.asking.clear();
    this.#away ??= { timer: setTimeout(giveUp, ms).unref(), until: performance.now() + ms };
  }

  stopWaiting(): void {
    clearTimeout(this.#away?.timer);
    this.#away = undefined;
  }

  snapshot(): PresenterSnapshot {
    const { id, stamp, wantsExperiment, runId, presenter, shown } = this;
    const awayMs = this.#away ? Math.max(0, this.#away.until - performance.now()) : null;
    return { id, stamp, wantsExperiment, runId, presenter, shown, asking: [...this.asking.values()], awayMs };
  }
}
