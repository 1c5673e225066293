import type { ArmName } from '../../src/lib/protocol/run.js';
import { log } from '../util/log.js';
import { withRetry } from '../util/retry.js';
import type { ByArm } from '../store/run-store.js';
import type { ActiveRun } from './active-run.js';
import { ArmPlayer } from './arm-player.js';
import { armEntries, mapArms } from './by-arm.js';
import type { Draft } from './draft.js';
import { checkDrift } from './drift.js';
import type { ReplayDeps } from './deps.js';
import { Questions } from './questions.js';
import { statusOf } from './queue-state.js';
import { adoptTelemetry, ArmTelemetry, joinTelemetry } from './telemetry-join.js';

interface DispatcherDeps extends ReplayDeps {
  run: ActiveRun;
}

/** Carries out the effects of a run's commits. Only it and its players send a run's turns and drift checks. */
export class Dispatcher {
  readonly run: ActiveRun;
  readonly questions: Questions;
  readonly #players: ByArm<ArmPlayer>;
  readonly #telemetry: ByArm<ArmTelemetry>;
  readonly #shutdown = new AbortController();
  readonly #inspections = new Map<ArmName, AbortController>();
  #syncing: Promise<void> = Promise.resolve();
  #syncs = 0;
  /** The sessions that a waiting sync will read. */
  readonly #unsynced = new Set<string | null>();
  readonly #deps: ReplayDeps;

  constructor({ run, ...deps }: DispatcherDeps) {
    this.run = run;
    this.#deps = deps;
    this.questions = new Questions(run);
    const { signal } = this.#shutdown;
    this.#players = mapArms(
      run.record.head.arms,
      (_, arm) => new ArmPlayer({ ...deps, run, arm, questions: this.questions, shutdown: signal }),
    );
    this.#telemetry = mapArms(run.record.head.arms, () => new ArmTelemetry(deps.telemetry));
    run.commits.subscribe((draft) => this.#dispatch(draft));
    const { lost } = run.lease;
    lost.addEventListener('abort', () => {
      this.#shutdown.abort();
      for (const player of Object.values(this.#players)) player.stop(lost.reason);
    });
  }

  get busy(): boolean {
    const tasks = this.#inspections.size + this.#syncs;
    return tasks > 0 || Object.values(this.#players).some((player) => player.busy);
  }

  get connected(): boolean {
    return Object.values(this.#players).some((player) => player.connected);
  }

  async openArms(): Promise<void> {
    await Promise.all(Object.values(this.#players).map((player) => player.open()));
  }

  async disconnect(): Promise<void> {
    await Promise.all(Object.values(this.#players).map((player) => player.disconnect()));
  }

  /** Joins these sessions' telemetry to the arms that own them. Calls made while a sync is queued share that sync. */
  syncTelemetry(sessionIds: (string | null)[]): Promise<void> {
    const isQueued = this.#unsynced.size > 0;
    for (const sessionId of sessionIds) this.#unsynced.add(sessionId);
    if (isQueued || sessionIds.length === 0) return this.#syncing;
    this.#syncs++;
    return (this.#syncing = this.#syncing.then(async () => {
      const changed = new Set(this.#unsynced);
      this.#unsynced.clear();
      await withRetry('An arm’s telemetry', () => this.#readTelemetry(changed), this.#shutdown.signal).catch(
        (error: unknown) => this.#logError(error, 'telemetry could not be joined'),
      );
      this.#syncs--;
    }));
  }

  /** Marks what is streaming as interrupted, stops the agents, and closes the run. */
  async close(): Promise<void> {
    this.#shutdown.abort();
    for (const inspection of this.#inspections.values()) inspection.abort();
    await this.run
      .update((draft) => draft.command({ type: 'interrupt' }))
      .catch((err: unknown) => {
        if (!this.run.lease.lost.aborted)
          log.warn({ err }, 'a run will be marked as interrupted when it is next opened');
      });
    for (const player of Object.values(this.#players)) player.stop();
    await this.disconnect();
    await this.run.close();
  }

  #dispatch({ effects, added, patches, head }: Draft): void {
    if (this.#shutdown.signal.aborted) return;
    for (const effect of effects) {
      const player = this.#players[effect.arm]!;
      if (effect.type === 'play') {
        player.play(added.findLast(({ arm, index }) => arm === effect.arm && index === effect.turn)!);
      }
      if (effect.type === 'stop') player.stop();
      if (effect.type === 'clear') void player.disconnect();
      if (effect.type === 'inspect') void this.#inspect(effect);
    }
    // Telemetry may have arrived before a turn ended. Join it again, now that the stream's totals are known.
    void this.syncTelemetry(
      [...patches].flatMap(([{ sessionId }, { turn }]) => (turn?.status ? [sessionId] : [])),
    );
    const over = ['completed', 'cancelled'].includes(statusOf(head.queue));
    if (over && this.connected) void this.disconnect();
  }

  async #inspect({ arm, turn }: { arm: ArmName; turn: number }): Promise<void> {
    const { run } = this;
    // A newer inspection means that the message was edited or the turn has passed.
    this.#inspections.get(arm)?.abort();
    const task = new AbortController();
    this.#inspections.set(arm, task);
    try {
      const { hold, ...inspection } = await checkDrift(
        run.record,
        { arm, turn },
        this.#deps.models.analysis(),
        task.signal,
      );
      const record = (draft: Draft) => {
        if (task.signal.aborted) return;
        draft.recordInspection(arm, inspection);
        draft.command({ type: 'inspected', arm, turn, hold });
      };
      await run.updateWithRetry('A check for drift', record, task.signal);
    } catch (error) {
      this.#logError(error, 'a staged turn could not be inspected');
    } finally {
      if (this.#inspections.get(arm) === task) this.#inspections.delete(arm);
    }
  }

  async #readTelemetry(changed: Set<string | null>): Promise<void> {
    for (const [arm, { sessionId }] of armEntries(this.run.record.head.arms)) {
      if (!sessionId || !changed.has(sessionId)) continue;
      const telemetry = await (this.run.record.head.report
        ? this.#deps.telemetry.session(sessionId)
        : this.#telemetry[arm]!.read(sessionId));
      if (!telemetry) continue;
      const join = (draft: Draft) => {
        if (this.#shutdown.signal.aborted || draft.head.arms[arm]!.sessionId !== sessionId) return;
        if (draft.head.report) return adoptTelemetry(draft, arm, telemetry);
        joinTelemetry(draft, arm, telemetry);
        // The cost may have crossed the cap.
        draft.command({ type: 'resume' });
      };
      // Retried, because new telemetry is announced only once, and it may show that an override was ignored.
      await this.run.updateWithRetry('An arm’s telemetry', join, this.#shutdown.signal);
    }
  }

  #logError(err: unknown, what: string): void {
    if (!this.#shutdown.signal.aborted) log.error({ err, runId: this.run.id }, what);
  }
}
