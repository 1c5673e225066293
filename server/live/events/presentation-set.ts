import type { Bus } from '../../cluster/bus.js';
import { LIMITS } from '../limits.js';
import type { PresenceRoom } from './presence-room.js';
import { PresenterState, type Participant, type PresenterSnapshot, type Shown } from './presenter-state.js';

const ENDINGS_KEPT = 50;

export type PresentationUpdate =
  | { type: 'control'; snapshot: PresenterSnapshot }
  | { type: 'view'; id: string; stamp: string; shown: Shown }
  | { type: 'ask'; id: string; asker: Participant; isAsking: boolean }
  | { type: 'end'; id: string; stamp: string };

export interface PresentationSetDeps {
  bus: Pick<Bus, 'nodeId' | 'nodes'>;
  /** Whether a socket is in one of the rooms that a presentation covers. */
  isIn(state: PresenterState, socketId: string): boolean;
  send(update: PresentationUpdate): void;
  changed(): void;
}

/**
 * The presentations of one group of rooms, kept the same on every node. Each node acts on its own copy, so that
 * presenting goes on without Redis. Where two nodes have given control to different people, the later one has it.
 */
export class PresentationSet {
  readonly #deps: PresentationSetDeps;
  readonly #all = new Set<PresenterState>();
  /** The last stamps of presentations that were stopped, so that a node which missed that cannot bring one back. */
  readonly #ended = new Map<string, string>();
  #clock = 0;

  constructor(deps: PresentationSetDeps) {
    this.#deps = deps;
  }

  get all(): PresenterState[] {
    return [...this.#all];
  }

  in(room: PresenceRoom): PresenterState | undefined {
    return this.all.find((state) => state.covers(room));
  }

  /** Call it after changing who has control of `state`. It ends the presentations that `state` clashes with. */
  put(state: PresenterState): void {
    this.#clock = Math.max(Date.now(), this.#clock + 1);
    state.stamp = `${String(this.#clock).padStart(16, '0')} ${this.#deps.bus.nodeId}`;
    for (const other of this.#clashingWith(state)) if (other !== state) this.#forget(other);
    this.#all.add(state);
    this.#announce(state);
  }

  show(state: PresenterState, shown: Shown): void {
    this.#do({ type: 'view', id: state.id, stamp: state.stamp, shown });
  }

  setAsking({ id }: PresenterState, asker: Participant, isAsking: boolean): void {
    this.#do({ type: 'ask', id, asker, isAsking });
  }

  end({ id, stamp }: PresenterState): void {
    this.#do({ type: 'end', id, stamp });
  }

  /** For a presenter on this node who has left. */
  waitFor(state: PresenterState): void {
    this.#wait(state);
    this.#announce(state);
  }

  nodeGone(nodeId: string): void {
    for (const state of this.#all) if (state.presenter.nodeId === nodeId) this.#wait(state);
  }

  whole(): PresentationUpdate[] {
    return [
      ...[...this.#ended].map(([id, stamp]) => ({ type: 'end' as const, id, stamp })),
      ...this.all.map((state) => ({ type: 'control' as const, snapshot: state.snapshot() })),
    ];
  }

  apply(update: PresentationUpdate, from: string): void {
    if (update.type === 'control') return this.#merge(update.snapshot, from);
    const state = this.all.find(({ id }) => id === update.id);
    if (update.type === 'view') {
      if (state?.stamp === update.stamp) state.shown = update.shown;
    } else if (update.type === 'ask') {
      const { asker } = update;
      if (!update.isAsking) state?.asking.delete(asker.id);
      else if (state && !state.isAway && state.presenter.id !== asker.id) state.asking.set(asker.id, asker);
    } else if (update.stamp > (this.#ended.get(update.id) ?? '')) {
      this.#observe(update.stamp);
      this.#ended.set(update.id, update.stamp);
      if (this.#ended.size > ENDINGS_KEPT) this.#ended.delete([...this.#ended.keys()][0]!);
      if (state && state.stamp <= update.stamp) this.#forget(state);
    }
  }

  close(): void {
    for (const state of this.#all) this.#forget(state);
  }

  #merge(snapshot: PresenterSnapshot, from: string): void {
    const { id, stamp, presenter, awayMs } = snapshot;
    const { nodeId, nodes } = this.#deps.bus;
    this.#observe(stamp);
    const clashing = this.#clashingWith(snapshot);
    if (stamp <= (this.#ended.get(id) ?? '') || clashing.some((other) => other.stamp > stamp)) return;

    const known = clashing.find((other) => other.stamp === stamp);
    const state = known ?? new PresenterState(id, presenter, snapshot.wantsExperiment);
    if (!known) {
      for (const other of clashing) this.#forget(other);
      this.#all.add(Object.assign(state, { stamp, runId: snapshot.runId }));
    }
    // The node that a socket is on knows best whether it is there, what it shows, and whether it asks.
    if (!known || from === presenter.nodeId) {
      state.shown = snapshot.shown;
      if (awayMs === null) state.handTo(presenter);
      else this.#wait(state, awayMs);
    }
    const asking = new Map(snapshot.asking.map((asker) => [asker.id, asker]));
    for (const asker of state.asking.values())
      if (asker.nodeId === from && !asking.has(asker.id)) state.asking.delete(asker.id);
    for (const asker of asking.values())
      if (!state.isAway && (!known || asker.nodeId === from)) state.asking.set(asker.id, asker);

    if (state.isAway || from === presenter.nodeId) return;
    if (presenter.nodeId === nodeId) {
      if (!this.#deps.isIn(state, presenter.id)) this.waitFor(state);
    } else if (!nodes.includes(presenter.nodeId)) this.#wait(state);
  }

  #do(update: PresentationUpdate): void {
    this.apply(update, this.#deps.bus.nodeId);
    this.#deps.send(update);
    this.#deps.changed();
  }

  #announce(state: PresenterState): void {
    this.#deps.send({ type: 'control', snapshot: state.snapshot() });
    this.#deps.changed();
  }

  /** Each node gives up by itself, so one that has only lost sight of the presenter ends nothing for the others. */
  #wait(state: PresenterState, ms: number = LIMITS.presenterAwayMs): void {
    state.waitForPresenter(ms, () => {
      this.#forget(state);
      this.#deps.changed();
    });
  }

  #observe(stamp: string): void {
    this.#clock = Math.max(this.#clock, parseInt(stamp));
  }

  #clashingWith({ id, runId }: Pick<PresenterState, 'id' | 'runId'>): PresenterState[] {
    return this.all.filter((other) => other.id === id || !runId || !other.runId || other.runId === runId);
  }

  #forget(state: PresenterState): void {
    state.stopWaiting();
    this.#all.delete(state);
  }
}
