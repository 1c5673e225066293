import { CALL_UNFINISHED } from '../../src/lib/domain/tool-failures.js';
import type { ArmName, ArmTurn, ScriptLine } from '../../src/lib/protocol/run.js';
import { AppError } from '../util/errors.js';
import type { Attempt, Inspection, RunHead, RunRecord } from '../store/run-store.js';
import { blankTurn, currentAttempts, spent } from './attempts.js';
import { AlreadySent, transition, type Command, type Effect } from './queue.js';

export type AttemptPatch = Partial<Pick<Attempt, 'sessionId' | 'messages' | 'state'>> & {
  turn?: Partial<ArmTurn>;
};

const STOP_REASONS = {
  cancelled: 'Cancelled',
  interrupted: 'Lockstep stopped during this turn. It was not sent again',
} as const;

/** Changes to a run that have yet to be committed. Until they are, nobody sees them and no agent is called. */
export class Draft {
  readonly head: RunHead;
  readonly lines = new Map<number, ScriptLine>();
  readonly added: Attempt[] = [];
  // Patches rather than copies, since text keeps streaming into an attempt while a commit is under way.
  readonly patches = new Map<Attempt, AttemptPatch>();
  readonly effects: Effect[] = [];
  /** The arms that this draft restarts. Their turns in `base` no longer count. */
  readonly #cleared = new Set<ArmName>();

  constructor(readonly base: RunRecord) {
    // Each commit has a later time than the last, whatever a node's clock says, so the time also serves as a version.
    const updatedAt = new Date(Math.max(Date.now(), Date.parse(base.head.updatedAt) + 1)).toISOString();
    this.head = { ...structuredClone(base.head), updatedAt };
  }

  /** The run as it would be after the commit. */
  preview(): RunRecord {
    const script = [...this.base.script];
    for (const [index, line] of this.lines) script[index] = line;
    const attempts = [...this.base.attempts.map((attempt) => this.patched(attempt)), ...this.added];
    return { inputs: this.base.inputs, head: this.head, script, attempts };
  }

  patched(attempt: Attempt): Attempt {
    const patch = this.patches.get(attempt);
    return patch ? { ...attempt, ...patch, turn: { ...attempt.turn, ...patch.turn } } : attempt;
  }

  patch(attempt: Attempt, patch: AttemptPatch): void {
    const earlier = this.patches.get(attempt);
    this.patches.set(attempt, { ...earlier, ...patch, turn: { ...earlier?.turn, ...patch.turn } });
  }

  /** Runs a command through the queue and records what follows from it. `by` names the person, if any. */
  command(command: Command, by: string | null = null): void {
    const cap = this.base.inputs.config?.costCap;
    const overBudget = cap != null && spent(this.preview()) >= cap;
    try {
      const { state, effects } = transition({ ...this.head.queue, overBudget }, command);
      this.head.queue = state;
      for (const effect of effects) this.#record(effect, by);
      this.effects.push(...effects);
    } catch (error) {
      throw error instanceof AlreadySent ? this.#nameSender(error) : error;
    }
  }

  addAttempt(arm: ArmName, index: number, turn: ArmTurn, sessionId: string | null = null): void {
    const earlier = this.base.attempts.findLast((attempt) => attempt.arm === arm && attempt.index === index);
    const attempt = (earlier?.turn.attempt ?? 0) + 1;
    this.added.push({ arm, index, sessionId, messages: [], turn: { ...turn, attempt } });
  }

  recordInspection(arm: ArmName, inspection: Inspection): void {
    this.head.arms[arm]!.inspection = inspection;
    // A person may have sent the turn before the drift check finished.
    const sent = currentAttempts(this.base, arm)[inspection.turn];
    const { drift, driftWarning } = inspection;
    if (sent && drift) this.patch(sent, { turn: { drift } });
    if (sent && driftWarning) this.patch(sent, { turn: { driftWarning } });
  }

  /** Replaces the staged message for every arm. Another command must follow, to set the queue going again. */
  rewrite(turn: number, text: string, by: string): void {
    this.command({ type: 'edit', turn });
    this.lines.set(turn, {
      text,
      source: this.base.script[turn]!.source === 'typed' ? 'typed' : 'edited',
      by,
    });
    for (const arm of Object.values(this.head.arms)) arm.inspection = null;
  }

  #nameSender({ arm, turn, number }: AlreadySent): AppError {
    const { sentBy, status } = currentAttempts(this.base, arm)[turn]!.turn;
    const what = status === 'skipped' ? 'skipped' : `sent to ${arm}`;
    return new AppError('conflict', `Turn ${number} was already ${what} by ${sentBy ?? 'auto-run'}.`);
  }

  #record(effect: Effect, by: string | null): void {
    const arm = this.head.arms[effect.arm]!;
    if (effect.type === 'clear') {
      Object.assign(arm, { sessionId: null, overrides: [], inspection: null });
      this.#cleared.add(effect.arm);
    }
    if (effect.type === 'inspect') arm.inspection = null;
    if (effect.type === 'play' || effect.type === 'skip') {
      this.addAttempt(effect.arm, effect.turn, this.#newTurn(effect, effect.automatic ? null : by));
    }
    if (effect.type === 'unskip' && effect.status)
      this.#restoreStopped(effect.arm, effect.turn, effect.status);
    if (effect.type === 'stop') {
      const { status } = effect;
      const turn =
        status === 'skipped'
          ? { status, sentBy: by }
          : { status, error: `${STOP_REASONS[status]}${by ? ` by ${by}` : ''}.` };
      const attempt = currentAttempts(this.base, effect.arm)[effect.turn]!;
      this.patch(attempt, { turn: { ...turn, notice: null, toolCalls: withoutRunningCalls(attempt.turn) } });
    }
  }

  /** Copies the attempt that a skip covered. The copy has no session, so its cost is not counted twice. */
  #restoreStopped(arm: ArmName, index: number, status: ArmTurn['status']): void {
    const attempts = this.base.attempts.filter((attempt) => attempt.arm === arm && attempt.index === index);
    const { turn } = attempts.findLast((attempt) => attempt.turn.status === status) ?? attempts.at(-1)!;
    this.addAttempt(arm, index, { ...turn, status, error: turn.error ?? `${STOP_REASONS.cancelled}.` });
  }

  #newTurn(
    { type, arm, turn, automatic }: Effect & { type: 'play' | 'skip' },
    sentBy: string | null,
  ): ArmTurn {
    const { text } = this.lines.get(turn) ?? this.base.script[turn]!;
    const inherited = turn < (this.base.inputs.parent?.turn ?? 0);
    if (type === 'skip') return blankTurn({ userInput: text, status: 'skipped', sentBy, inherited });

    const retried = this.#cleared.has(arm) ? undefined : currentAttempts(this.base, arm)[turn]?.turn;
    const { inspection } = this.head.arms[arm]!;
    const { drift = null, driftWarning, adapted = null } = inspection?.turn === turn ? inspection : {};
    // A manual send uses the staged text that the person sees. Only auto-run, or a retry of it, sends the adapted message.
    const userInput = retried?.userInput ?? (automatic ? adapted : null) ?? text;
    const adaptedFrom = userInput === text ? null : text;
    const retries = retried ? retried.retries + 1 : 0;
    const inspected = { drift, adaptedFrom, ...(driftWarning && { driftWarning }) };
    return blankTurn({ userInput, status: 'streaming', sentBy, inherited, retries, ...inspected });
  }
}

/** Marks unfinished tool calls as failed when their turn ends, so that they do not show as running for ever. */
export function withoutRunningCalls({ toolCalls }: ArmTurn): ArmTurn['toolCalls'] {
  const error = CALL_UNFINISHED;
  return toolCalls.map((call) => (call.status === 'running' ? { ...call, status: 'failed', error } : call));
}
