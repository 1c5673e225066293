import { setTimeout as delay } from 'node:timers/promises';
import { hasSeveralVariants } from '../../src/lib/domain/arms.js';
import type { ArmName, RunReport } from '../../src/lib/protocol/run.js';
import { AppError } from '../util/errors.js';
import { armEntries } from './by-arm.js';
import type { Dispatcher } from './dispatcher.js';
import type { Draft } from './draft.js';
import type { ReplayDeps } from './deps.js';
import type { Command } from './queue.js';
import { reportOn } from './released-names.js';

// `start` waits this long for the arms to connect. A slower agent goes on connecting, and the first turn reports any failure.
const WAIT_FOR_ARMS_MS = 5000;

interface RunControlsDeps extends Pick<ReplayDeps, 'telemetry'> {
  dispatcher: Dispatcher;
  /** The name under which the commands are recorded. */
  by: string;
}

/** The commands that go to the queue as they are. */
export type PlainCommand = Command & {
  type: 'auto' | 'retry' | 'cancel' | 'skip' | 'unskip' | 'restart' | 'drop' | 'abandon';
};

/** All that a person or an experiment can do to a run. It is plain data, since another node may hold the run. */
export type RunCommand =
  | PlainCommand
  /** Several commands in one commit, so that either all of them happen or none. */
  | { type: 'together'; commands: PlainCommand[] }
  | { type: 'start'; autoRun: boolean }
  | { type: 'send'; turn: number; arms?: ArmName[]; message?: string }
  | { type: 'edit'; turn: number; message: string }
  | { type: 'addTurn'; turn: number; message: string }
  | { type: 'answer'; arm: ArmName; questionId: string; answer: string }
  | { type: 'report'; report: RunReport };

/** Carries out one person's commands on one run. */
export class RunControls {
  readonly #dispatcher: Dispatcher;
  readonly #telemetry: ReplayDeps['telemetry'];
  readonly #by: string;

  constructor({ dispatcher, telemetry, by }: RunControlsDeps) {
    this.#dispatcher = dispatcher;
    this.#telemetry = telemetry;
    this.#by = by;
  }

  /** Resolves once the change is committed. */
  run(command: RunCommand): Promise<void> {
    switch (command.type) {
      case 'start':
        return this.#start(command.autoRun);
      case 'send':
        return this.#send(command.turn, command.arms, command.message);
      case 'edit':
        return this.#edit(command.turn, command.message);
      case 'addTurn':
        return this.#addTurn(command.turn, command.message);
      case 'answer':
        return this.#dispatcher.questions.answer(command.arm, command.questionId, command.answer, this.#by);
      case 'report':
        return this.#report(command.report);
      case 'together':
        return this.#steer((draft) => command.commands.forEach((each) => draft.command(each, this.#by)));
      default:
        return this.#steer((draft) => draft.command(command, this.#by));
    }
  }

  async #start(autoRun: boolean): Promise<void> {
    await this.#steer((draft) => draft.command({ type: 'start', autoRun }, this.#by));
    await Promise.race([this.#dispatcher.openArms(), delay(WAIT_FOR_ARMS_MS, null, { ref: false })]);
  }

  #send(turn: number, arms?: ArmName[], message?: string): Promise<void> {
    return this.#steer((draft) => {
      if (message !== undefined && message !== draft.base.script[turn]?.text)
        draft.rewrite(turn, message, this.#by);
      draft.command({ type: 'send', turn, arms }, this.#by);
    });
  }

  #edit(turn: number, message: string): Promise<void> {
    return this.#steer((draft) => {
      draft.rewrite(turn, message, this.#by);
      draft.command({ type: 'resume' });
    });
  }

  #addTurn(turn: number, text: string): Promise<void> {
    return this.#steer((draft) => {
      if (draft.base.inputs.recording.spanId !== undefined) {
        throw new AppError('conflict', 'This run replays one model call, so no turn can be added to it.');
      }
      if (turn === draft.base.script.length) draft.lines.set(turn, { text, source: 'typed', by: this.#by });
      draft.command({ type: 'extend', turn }, this.#by);
    });
  }

  /** Stores the results reported by an outside program that drives the agents itself. */
  async #report(report: RunReport): Promise<void> {
    const { run } = this.#dispatcher;
    if (hasSeveralVariants(run.record.inputs.config)) {
      throw new AppError(
        'conflict',
        'A report has fields for one variant, and this run has several. Use a run for each.',
      );
    }
    await run.update(({ head }) => {
      if (head.queue.phase !== 'pending') {
        throw new AppError(
          'conflict',
          'Lockstep has started this run, so no other program may report on it.',
        );
      }
      const given = Object.entries(report).filter(([, value]) => value != null);
      head.report = { ...head.report, ...Object.fromEntries(given), status: report.status };
      for (const [name, arm] of armEntries(head.arms))
        arm.sessionId = reportOn(head.report, name).sessionId ?? null;
    });
    for (const { sessionId } of Object.values(run.record.head.arms)) {
      if (sessionId && sessionId !== run.record.inputs.recording.sessionId) {
        await this.#telemetry.markAsReplay(sessionId);
      }
    }
    await this.#dispatcher.syncTelemetry(
      Object.values(run.record.head.arms).map(({ sessionId }) => sessionId),
    );
  }

  #steer(edit: (draft: Draft) => void): Promise<void> {
    return this.#dispatcher.run.update((draft) => {
      if (draft.base.inputs.kind === 'review')
        throw new AppError('conflict', 'This room has no arms to play.');
      if (draft.head.report) throw new AppError('conflict', 'Another program is driving this run.');
      edit(draft);
    });
  }
}
