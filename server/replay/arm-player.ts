import { armsOf } from '../../src/lib/domain/arms.js';
import type { ArmName, FailureSide } from '../../src/lib/protocol/run.js';
import type { AgentSession, PlayedTurn, TurnResult } from '../agents/agent.js';
import { ArmFailure } from '../agents/failures.js';
import { capabilitiesOf } from '../agents/registry.js';
import { messageOf } from '../util/errors.js';
import { log } from '../util/log.js';
import { withRetry } from '../util/retry.js';
import type { Attempt } from '../store/run-store.js';
import type { ActiveRun } from './active-run.js';
import { currentAttempts, sentTraceId } from './attempts.js';
import { withoutRunningCalls, type Draft } from './draft.js';
import { overridesOf } from './overrides.js';
import type { ReplayDeps } from './deps.js';
import type { Questions } from './questions.js';
import { withRedaction } from './redaction.js';
import { recordedTurns } from './run-view.js';
import { checkControlTools } from './tool-checks.js';
import { TurnRecorder } from './turn-recorder.js';

interface ArmPlayerDeps extends ReplayDeps {
  run: ActiveRun;
  arm: ArmName;
  questions: Questions;
  shutdown: AbortSignal;
}

interface Outcome extends TurnResult {
  recorder?: TurnRecorder;
  failure: { error: string; failureSide: FailureSide } | null;
}

const failureOf = (error: unknown): Outcome['failure'] => ({
  error: messageOf(error),
  failureSide: error instanceof ArmFailure ? 'arm' : 'outside',
});

/** Holds one arm's session with its agent, and plays committed attempts on it, strictly one after another. */
export class ArmPlayer {
  #session: AgentSession | null = null;
  #onConnected = () => {};
  #work = Promise.resolve();
  readonly #tasks = new Set<AbortController>();
  readonly #run: ActiveRun;
  readonly #arm: ArmName;
  readonly #questions: Questions;
  readonly #deps: ReplayDeps;
  readonly #shutdown: AbortSignal;

  constructor({ run, arm, questions, shutdown, ...deps }: ArmPlayerDeps) {
    this.#run = run;
    this.#arm = arm;
    this.#questions = questions;
    this.#deps = deps;
    this.#shutdown = shutdown;
  }

  get busy(): boolean {
    return this.#tasks.size > 0;
  }

  get connected(): boolean {
    return this.#session !== null;
  }

  /** Opens the session ahead of the first turn. If that fails, the turn tries again and reports the cause. */
  open(): Promise<void> {
    if (this.connected) return Promise.resolve();
    // On auto-run the first turn is queued ahead of this task. Resolve when that turn connects, not when it ends.
    return new Promise((resolve) => {
      this.#onConnected = resolve;
      void this.#enqueue((task) => this.#connect(task.signal).then(undefined, () => {})).then(resolve);
    });
  }

  play(attempt: Attempt): void {
    void this.#enqueue(async (task) => this.#settle(attempt, await this.#send(attempt, task)));
  }

  /** Aborts the running task and every queued one. */
  stop(reason?: unknown): void {
    for (const task of this.#tasks) task.abort(reason);
  }

  /** Closes the session once earlier work is done. A later turn resumes it, or starts one if the arm was cleared. */
  disconnect(): Promise<void> {
    return this.#enqueue(async () => {
      const session = this.#session;
      this.#session = null;
      await session?.close();
    });
  }

  #enqueue(work: (task: AbortController) => Promise<unknown>): Promise<void> {
    const task = new AbortController();
    this.#tasks.add(task);
    return (this.#work = this.#work.then(async () => {
      try {
        await work(task);
      } catch (err) {
        if (!this.#run.closed && !this.#run.lease.lost.aborted)
          log.error({ err, runId: this.#run.id }, `the ${this.#arm} arm failed`);
      } finally {
        this.#tasks.delete(task);
        // Withdraws any question that the agent left open.
        task.abort();
      }
    }));
  }

  async #connect(signal: AbortSignal): Promise<AgentSession> {
    if (this.#session) return this.#session;
    const [run, arm, deps] = [this.#run, this.#arm, this.#deps];
    const { config, recording, plans } = run.record.inputs;
    const { sessionId } = run.record.head.arms[arm]!;
    const used = run.record.attempts.some((attempt) => sessionId && attempt.sessionId === sessionId);
    const resumeSessionId = used ? sessionId : null;
    const overrides = plans[arm]!.overrides ?? overridesOf(armsOf(config!).find(({ name }) => name === arm)!);
    const { agent, differences } = plans[arm]!.setup;
    const session = await deps.agents.get(agent.id).open({
      runId: run.id,
      arm,
      overrides,
      recording,
      config: config!,
      differences,
      resumeSessionId,
      signal,
    });
    try {
      await deps.telemetry.markAsReplay(session.id);
      await run.update(({ head }) => {
        if (session.id === resumeSessionId) return;
        Object.assign(head.arms[arm]!, { sessionId: session.id, overrides: session.overrides });
      });
    } catch (error) {
      await session.close();
      throw error;
    }
    this.#onConnected();
    return (this.#session = session);
  }

  #imagesAt(index: number) {
    return recordedTurns(this.#run.record.inputs)[index]?.userImages ?? [];
  }

  #historyBefore(attempt: Attempt): PlayedTurn[] {
    const { record } = this.#run;
    return currentAttempts(record, this.#arm)
      .slice(0, attempt.index)
      .filter(({ turn }) => turn.status === 'completed')
      .map(({ index, turn, messages, state }) => ({
        turn: record.inputs.firstTurn + index,
        text: turn.userInput,
        messages,
        state,
      }));
  }

  /** Claims the trace before the agent hears of it, so that none of its spans can be stored as production's. */
  async #claimTrace(sessionId: string, attempt: Attempt): Promise<string | undefined> {
    const { agent } = this.#run.record.inputs.plans[this.#arm]!.setup;
    if (!capabilitiesOf(agent).takesTraceparent) return undefined;
    const traceId = sentTraceId(sessionId, attempt);
    await this.#deps.telemetry.claimTrace(traceId, sessionId);
    return traceId;
  }

  /** Does all that comes before the sending, and ends with the commit that says which session gets the turn. */
  async #prepare(
    attempt: Attempt,
    signal: AbortSignal,
  ): Promise<{ session: AgentSession; traceId?: string }> {
    const [connected, redactor] = await Promise.all([this.#connect(signal), this.#deps.redactor()]);
    const session = redactor ? withRedaction(connected, redactor) : connected;
    const traceId = await this.#claimTrace(session.id, attempt);
    signal.throwIfAborted();
    const turn = { startedAt: new Date().toISOString() };
    await this.#run.update((draft) => draft.patch(attempt, { sessionId: session.id, turn }));
    return { session, traceId };
  }

  async #send(attempt: Attempt, task: AbortController): Promise<Outcome> {
    const { signal } = task;
    let recorder: TurnRecorder | undefined;
    let overLimit: unknown;
    try {
      signal.throwIfAborted();
      const { session, traceId } = await withRetry('A turn', () => this.#prepare(attempt, signal), signal);
      await withRetry('A turn', () => this.#run.lease.confirm(), signal);
      signal.throwIfAborted();

      const live = (recorder = new TurnRecorder(this.#run, attempt));
      const result = await session.send({
        turn: this.#run.record.inputs.firstTurn + attempt.index,
        text: attempt.turn.userInput,
        images: this.#imagesAt(attempt.index),
        history: this.#historyBefore(attempt),
        traceId,
        signal,
        ask: (question) => live.untimed(this.#questions.ask(attempt, question, signal)),
        emit: (event) => {
          try {
            if (!overLimit) live.record(event);
          } catch (error) {
            task.abort((overLimit = error));
          }
        },
      });
      return { ...result, recorder, failure: overLimit ? failureOf(overLimit) : null };
    } catch (error) {
      return { recorder, messages: [], failure: failureOf(overLimit ?? error) };
    } finally {
      recorder?.stop();
    }
  }

  async #settle(attempt: Attempt, { recorder, messages, state, failure }: Outcome): Promise<void> {
    const { model } = this.#run.record.inputs.plans[this.#arm]!.setup;
    const price = await this.#deps.pricer();
    const edit = (draft: Draft) => {
      const metrics = recorder?.measures(attempt.turn.metrics, (usage, used) =>
        price(used ?? model, null, usage),
      );
      if (metrics) draft.patch(attempt, { turn: { metrics } });
      const arm = draft.head.arms[this.#arm]!;
      if (recorder && arm.sessionId === attempt.sessionId) arm.overrides = recorder.overrides(arm.overrides);
      // A cancel, skip or interrupt has already given the attempt its final status.
      if (attempt.turn.status !== 'streaming') return;
      const status = failure ? 'failed' : 'completed';
      const toolCalls = withoutRunningCalls(attempt.turn);
      draft.patch(attempt, {
        messages,
        state,
        turn: { status, error: null, ...failure, notice: null, toolCalls },
      });
      checkControlTools(draft, attempt);
      draft.command({ type: 'settle', arm: this.#arm, status });
    };
    // This turn has already cost money, so a full disk must not lose it.
    await this.#run.updateWithRetry('A finished turn', edit, this.#shutdown);
  }
}
