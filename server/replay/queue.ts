import type { ArmName, ArmTurn } from '../../src/lib/protocol/run.js';
import { AppError, found } from '../util/errors.js';
import type { ArmState, QueueState } from '../store/run-store.js';
import { armEntries } from './by-arm.js';
import {
  awaitsStagedTurn,
  finishedCount,
  hasFailed,
  holdReason,
  isFinished,
  isStreaming,
  playsAutomatically,
  stagedIndex,
} from './queue-state.js';

export type Command =
  | { type: 'start'; autoRun: boolean }
  | { type: 'send'; turn: number; arms?: ArmName[] }
  | { type: 'auto'; arm: ArmName; enabled: boolean }
  | { type: 'retry'; arm: ArmName; turn: number }
  | { type: 'cancel'; arm?: ArmName }
  | { type: 'skip'; turn: number }
  /** Stages a skipped turn again. Refused if any arm has reached a later one. */
  | { type: 'unskip'; turn: number }
  /** The staged message is about to be rewritten. Refused if any arm has been sent it. */
  | { type: 'edit'; turn: number }
  | { type: 'extend'; turn: number }
  | { type: 'restart'; arm: ArmName }
  /** The other arms go on without a variant that has stopped. */
  | { type: 'drop'; arm: ArmName }
  /** The run's experiment was cancelled. Nothing plays after this. */
  | { type: 'abandon' }
  | { type: 'settle'; arm: ArmName; status: 'completed' | 'failed' }
  /** A drift check has finished. `hold` makes auto-run wait for a person. */
  | { type: 'inspected'; arm: ArmName; turn: number; hold: boolean }
  /** The server is stopping, or found the run mid-turn on starting. With `pause`, auto-run is switched off too. */
  | { type: 'interrupt'; pause?: boolean }
  /** Changes nothing itself, but lets arms on auto-run advance. */
  | { type: 'resume' };

export type Effect =
  | { type: 'play'; arm: ArmName; turn: number; automatic: boolean }
  | { type: 'stop'; arm: ArmName; turn: number; status: 'cancelled' | 'interrupted' | 'skipped' }
  | { type: 'skip'; arm: ArmName; turn: number; automatic: boolean }
  /** `status` is how the arm's attempt had stopped before the skip. Null if it had not been sent the turn. */
  | { type: 'unskip'; arm: ArmName; turn: number; status: ArmTurn['status'] | null }
  | { type: 'inspect'; arm: ArmName; turn: number }
  | { type: 'clear'; arm: ArmName };

/** Carries the arm and turn, so that the caller can add who sent it. The queue does not know that. */
export class AlreadySent extends AppError {
  constructor(
    readonly arm: ArmName,
    readonly turn: number,
    readonly number: number,
  ) {
    super('conflict', `Turn ${number} was already sent to ${arm}.`);
  }
}

function conflict(message: string): never {
  throw new AppError('conflict', message);
}

/** Applies one command to a private copy of the state, and collects its effects. */
class Step {
  readonly effects: Effect[] = [];

  constructor(readonly state: QueueState) {}

  apply(command: Command): void {
    const { state } = this;
    switch (command.type) {
      case 'start':
        if (state.phase !== 'pending') conflict('This run has already been started.');
        state.phase = 'started';
        for (const [, arm] of this.#arms()) arm.autoRun ||= command.autoRun;
        return;
      case 'send':
        return this.#send(command.turn, command.arms);
      case 'auto':
        this.#arm(command.arm).autoRun = command.enabled;
        return;
      case 'retry':
        return this.#retry(command.arm, command.turn);
      case 'cancel':
        for (const [name, arm] of this.#arms(command.arm && [command.arm])) {
          Object.assign(arm, { autoRun: false, catchUpTo: 0 });
          this.#stop(name, 'cancelled');
        }
        return;
      case 'skip':
        return this.#skip(command.turn);
      case 'unskip':
        return this.#unskip(command.turn);
      case 'edit':
        for (const [name, arm] of this.#arms()) {
          if (arm.turns.length > command.turn)
            throw new AlreadySent(name, command.turn, this.#number(command.turn));
          arm.gate = null;
        }
        return this.#requireStaged(command.turn);
      case 'extend':
        if (state.phase === 'abandoned') conflict('This run was cancelled with its experiment.');
        if (command.turn !== state.turnCount)
          conflict(`The next new turn is turn ${this.#number(state.turnCount)}.`);
        state.turnCount++;
        return;
      case 'restart':
        return this.#restart(command.arm);
      case 'drop':
        return this.#drop(command.arm);
      case 'abandon':
        if (state.phase === 'started' && stagedIndex(state) === state.turnCount) return;
        this.apply({ type: 'cancel' });
        state.phase = 'abandoned';
        return;
      case 'settle':
        return this.#end(this.#arm(command.arm), command.status);
      case 'inspected': {
        const { gate } = this.#arm(command.arm);
        if (gate?.turn === command.turn) gate.state = command.hold ? 'held' : 'open';
        return;
      }
      case 'interrupt':
        for (const [name, arm] of this.#arms()) {
          if (arm.gate?.state === 'inspecting') arm.gate = null;
          if (command.pause) Object.assign(arm, { autoRun: false, catchUpTo: 0 });
          this.#stop(name, 'interrupted');
        }
        return;
      case 'resume':
        return;
    }
  }

  /** Moves every arm as far as it may go without a person. */
  advance(): void {
    const { state } = this;
    const staged = stagedIndex(state);
    for (const [name, arm] of this.#arms().filter(([, arm]) => awaitsStagedTurn(state, arm))) {
      if (state.passedOver.includes(staged)) {
        arm.turns.push('skipped');
        this.effects.push({ type: 'skip', arm: name, turn: staged, automatic: true });
        continue;
      }
      if (arm.gate?.turn !== staged) {
        // The first turn cannot drift, and a catch-up turn was accepted once already, so neither is checked.
        const inspect = staged > 0 && staged >= arm.catchUpTo;
        arm.gate = { turn: staged, state: inspect ? 'inspecting' : 'open' };
        if (inspect) this.effects.push({ type: 'inspect', arm: name, turn: staged });
      }
      if (playsAutomatically(arm) && arm.gate.state === 'open' && !holdReason(state, arm))
        this.#play(name, staged, true);
    }
    if (stagedIndex(state) > staged) this.advance();
  }

  /** A turn's number as the pages show it. */
  #number(turn: number): number {
    return (this.state.firstTurn ?? 0) + turn + 1;
  }

  #arm(name: ArmName): ArmState {
    return found(this.state.arms[name], `${name} arm in this run`);
  }

  /** The named arms, or else all that have not been dropped. */
  #arms(names?: ArmName[]): [ArmName, ArmState][] {
    return names
      ? [...new Set(names)].map((name) => [name, this.#arm(name)])
      : armEntries(this.state.arms).filter(([, arm]) => !arm.dropped);
  }

  #requireStarted(): void {
    if (this.state.phase === 'pending') conflict('This run has not been started.');
    if (this.state.phase === 'abandoned') conflict('This run was cancelled with its experiment.');
  }

  #requireStaged(turn: number): void {
    const staged = stagedIndex(this.state);
    if (staged === this.state.turnCount)
      conflict(`Turn ${this.#number(turn)} is not staged: every turn has been played.`);
    if (turn !== staged)
      conflict(`Turn ${this.#number(turn)} is not staged: turn ${this.#number(staged)} is.`);
  }

  #send(turn: number, names?: ArmName[]): void {
    this.#requireStarted();
    const targets = this.#arms(names);
    const dropped = targets.find(([, arm]) => arm.dropped);
    if (dropped) conflict(`The run went on without ${dropped[0]}. Retry its last turn to bring it back.`);
    const sent = targets.filter(([, arm]) => arm.turns.length > turn);
    // If no arms are named, the turn goes to those that have not had it.
    if (sent[0] && (names || sent.length === targets.length))
      throw new AlreadySent(sent[0][0], turn, this.#number(turn));
    this.#requireStaged(turn);
    for (const [name, arm] of targets) if (arm.turns.length === turn) this.#play(name, turn, false);
  }

  #retry(name: ArmName, turn: number): void {
    this.#requireStarted();
    const arm = this.#arm(name);
    if (!hasFailed(arm) || turn !== arm.turns.length - 1) {
      conflict(
        `Turn ${this.#number(turn)} of ${name} is ${arm.turns[turn] ?? 'not sent'}, so there is nothing to retry.`,
      );
    }
    delete arm.dropped;
    this.#play(name, turn, false);
  }

  #skip(turn: number): void {
    this.#requireStarted();
    this.#requireStaged(turn);
    const arms = this.#arms();
    if (arms.every(([, arm]) => arm.turns[turn] !== 'completed')) this.state.passedOver.push(turn);
    for (const [name, arm] of arms.filter(([, arm]) => !isFinished(arm.turns[turn]))) {
      const status = arm.turns[turn];
      if (status) (arm.stoppedBeforeSkip ??= {})[turn] = status === 'streaming' ? 'cancelled' : status;
      if (status === 'streaming') this.#stop(name, 'skipped');
      else this.effects.push({ type: 'skip', arm: name, turn, automatic: false });
      arm.turns[turn] = 'skipped';
    }
  }

  #unskip(turn: number): void {
    this.#requireStarted();
    const skipped = this.#arms().filter(([, arm]) => arm.turns[turn] === 'skipped');
    if (skipped.length === 0) conflict(`Turn ${this.#number(turn)} is not skipped.`);
    if (this.#arms().some(([, arm]) => arm.turns.length > turn + 1))
      conflict(`The run has gone past turn ${this.#number(turn)}. Fork it at that turn to play it.`);
    this.state.passedOver = this.state.passedOver.filter((other) => other !== turn);
    for (const [, arm] of this.#arms()) arm.gate = null;
    for (const [name, arm] of skipped) {
      const status = arm.stoppedBeforeSkip?.[turn] ?? null;
      delete arm.stoppedBeforeSkip?.[turn];
      arm.turns.splice(turn, 1, ...(status ? [status] : []));
      // An undo must not send anything by itself.
      Object.assign(arm, { autoRun: false, catchUpTo: 0 });
      this.effects.push({ type: 'unskip', arm: name, turn, status });
    }
  }

  #restart(name: ArmName): void {
    this.#requireStarted();
    const arm = this.#arm(name);
    if (isStreaming(arm)) conflict(`The ${name} arm is streaming. Cancel it first.`);
    if (arm.turns.length === 0) conflict(`The ${name} arm has played nothing yet.`);
    const catchUpTo = Math.max(arm.catchUpTo, finishedCount(arm) + Number(hasFailed(arm)));
    Object.assign(arm, { turns: [], gate: null, catchUpTo });
    delete arm.stoppedBeforeSkip;
    delete arm.dropped;
    this.effects.push({ type: 'clear', arm: name });
  }

  #drop(name: ArmName): void {
    this.#requireStarted();
    const arm = this.#arm(name);
    if (name === 'control')
      conflict('Every variant is compared with the control, so the run cannot go on without it.');
    if (!hasFailed(arm)) conflict(`The ${name} arm has not stopped. Cancel its turn first.`);
    if (this.#arms().every(([other]) => other === 'control' || other === name))
      conflict('This is the last variant, so nothing would be left to compare. Retry or skip its turn.');
    arm.dropped = true;
  }

  #play(name: ArmName, turn: number, automatic: boolean): void {
    this.#arm(name).turns[turn] = 'streaming';
    this.effects.push({ type: 'play', arm: name, turn, automatic });
  }

  #stop(name: ArmName, status: 'cancelled' | 'interrupted' | 'skipped'): void {
    const arm = this.#arm(name);
    if (!isStreaming(arm)) return;
    this.#end(arm, status);
    this.effects.push({ type: 'stop', arm: name, turn: arm.turns.length - 1, status });
  }

  #end(arm: ArmState, status: ArmState['turns'][number]): void {
    if (!isStreaming(arm)) return;
    arm.turns[arm.turns.length - 1] = status;
    if (hasFailed(arm)) arm.autoRun = false;
  }
}

/** The queue's state machine. Returns the next state and the effects to carry out, or throws an `AppError`. */
export function transition(state: QueueState, command: Command): { state: QueueState; effects: Effect[] } {
  const step = new Step(structuredClone(state));
  step.apply(command);
  // The caller writes the new text after an `edit`, so advancing now could send the old text.
  if (command.type !== 'interrupt' && command.type !== 'edit') step.advance();
  return { state: step.state, effects: step.effects };
}
