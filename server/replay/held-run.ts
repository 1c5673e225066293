import type { ArmName, ArmToolCall, RunDetail } from '../../src/lib/protocol/run.js';
import type { Lease } from '../leases/lease.js';
import type { Work } from '../leases/leased-work.js';
import type { RunRecord } from '../store/run-store.js';
import { ActiveRun } from './active-run.js';
import type { ReplayDeps } from './deps.js';
import { Dispatcher } from './dispatcher.js';
import { RunControls, type RunCommand } from './run-controls.js';
import { RunTicks, type Snapshot } from './run-ticks.js';
import { toolCallsOf } from './run-view.js';

// An open session may hold a whole process, but closing it can make the agent forget the conversation, so we wait long.
const DISCONNECT_AFTER_MS = 60 * 60_000;

interface HeldRunDeps extends ReplayDeps {
  record: RunRecord;
  lease: Lease;
  onCommit(sameTurns: boolean): void;
}

/** A run on the node that plays it. Its methods are all that any node can ask of the run. */
export class HeldRun implements Work {
  readonly record: RunRecord;
  readonly #run: ActiveRun;
  readonly #dispatcher: Dispatcher;
  readonly #ticks: RunTicks;
  readonly #deps: ReplayDeps;
  #committedAt = Date.now();

  static async open(deps: HeldRunDeps): Promise<HeldRun> {
    const run = new ActiveRun(deps);
    let progress: string | undefined;
    run.commits.subscribe(() => {
      const before = progress;
      progress = finishedTurnsOf(run.record);
      deps.onCommit(progress === before);
    });
    // Nothing can be streaming in a run whose lease was free, unless its last holder died in mid-turn.
    await run.update((draft) => draft.command({ type: 'interrupt' }));
    return new HeldRun(run, deps);
  }

  constructor(run: ActiveRun, deps: ReplayDeps) {
    this.record = run.record;
    this.#run = run;
    this.#deps = deps;
    this.#ticks = new RunTicks(run, deps.leases.bus);
    this.#dispatcher = new Dispatcher({ ...deps, run });
    run.commits.subscribe(() => (this.#committedAt = Date.now()));
  }

  /** Resolves once the change is committed. `by` is the name under which it is recorded. */
  command(command: RunCommand, by: string): Promise<void> {
    return new RunControls({ dispatcher: this.#dispatcher, telemetry: this.#deps.telemetry, by }).run(
      command,
    );
  }

  detail(): RunDetail {
    return this.#run.detail();
  }

  follow(): Snapshot {
    return this.#ticks.snapshot();
  }

  toolCalls(column: ArmName | 'original', turn: number): ArmToolCall[] {
    return toolCallsOf(this.record, column, turn);
  }

  save(): Promise<void> {
    return this.#run.save();
  }

  joinTelemetry(sessionIds: (string | null)[]): void {
    void this.#dispatcher.syncTelemetry(sessionIds);
  }

  /** Switches auto-run off, so that the run waits for a person. */
  pause(): Promise<void> {
    return this.#run.update((draft) => draft.command({ type: 'interrupt', pause: true }));
  }

  /** Lets auto-run go on with turns that were never sent. */
  async resume(tookOver: boolean): Promise<void> {
    await this.#run.update((draft) => draft.command({ type: 'resume' }));
    if (tookOver) this.recheck();
  }

  recheck(): void {
    this.joinTelemetry(Object.values(this.record.head.arms).map(({ sessionId }) => sessionId));
  }

  isAtRest(idleMs: number): boolean {
    const dispatcher = this.#dispatcher;
    const quietMs = Math.min(idleMs, Date.now() - this.#committedAt);
    if (dispatcher.busy) return false;
    return dispatcher.connected ? quietMs > DISCONNECT_AFTER_MS : quietMs > this.#deps.leases.ms;
  }

  close(): Promise<void> {
    return this.#dispatcher.close();
  }
}

/** Changes when a turn ends or is taken back, or an arm is dropped. */
const finishedTurnsOf = ({ attempts, head }: RunRecord): string =>
  JSON.stringify([
    attempts.filter(({ turn }) => turn.status !== 'streaming').length,
    Object.values(head.queue.arms).map(({ turns, dropped }) => [
      turns.filter((status) => status !== 'streaming'),
      dropped,
    ]),
  ]);
