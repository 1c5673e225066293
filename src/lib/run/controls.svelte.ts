import { createContext } from 'svelte';
import { SvelteSet } from 'svelte/reactivity';
import { api, messageOf } from '$lib/client/api.js';
import type { ArmName, ArmTurn } from '$lib/protocol/run.js';
import type { OpenRun } from './open-run.svelte.js';

export const hasStopped = (turn: ArmTurn): boolean =>
  turn.status === 'failed' || turn.status === 'cancelled' || turn.status === 'interrupted';

/** A dialog about one turn. */
export type TurnDialog = { kind: 'fork'; turn: number } | { kind: 'requests'; turn: number; arm: ArmName };

/**
 * The commands that drive a run. Each names the turn or arm it is for, and its result arrives in the run's
 * document.
 */
export class RunControls {
  /** Why the last command failed: for example, someone else sent the turn first. */
  error = $state<string | null>(null);
  /** The turn whose message is being edited. The editor closes by itself when the run moves on. */
  editingTurn = $state<number | null>(null);
  /** Whether `start` turns on auto-run. */
  startsOnAuto = $state(true);
  dialog = $state.raw<TurnDialog | null>(null);

  readonly #openRun: OpenRun;
  readonly #pending = new SvelteSet<string>();

  constructor(openRun: OpenRun) {
    this.#openRun = openRun;
  }

  get canDrive(): boolean {
    const { run } = this.#openRun;
    return this.#openRun.can('drive') && run.kind === 'comparison' && run.status !== 'cancelled';
  }

  /** The turn that is next or in progress. Null before the run starts and after it ends. */
  get stagedTurn(): number | null {
    const { queue, script, status } = this.#openRun.run;
    const isPlaying = queue.status === 'running' && status !== 'cancelled';
    return isPlaying && queue.stagedIndex < script.length ? queue.stagedIndex : null;
  }

  /** The arms that have not been sent the staged turn. */
  get readyArms(): ArmName[] {
    const { stagedTurn } = this;
    return stagedTurn === null
      ? []
      : this.#openRun.arms.filter((arm) => !this.#openRun.turnOf(arm, stagedTurn));
  }

  get streamingArms(): ArmName[] {
    return this.#armsWhereLastTurn((turn) => turn.status === 'streaming');
  }

  get stoppedArms(): ArmName[] {
    return this.#armsWhereLastTurn(hasStopped);
  }

  /** A message cannot be edited once one arm has it, because every arm must get the same text. */
  get canEdit(): boolean {
    return this.isUnsent && !this.#replaysCall;
  }

  /** True if the staged turn has not been sent to any arm. */
  get isUnsent(): boolean {
    return this.stagedTurn !== null && this.readyArms.length === this.#openRun.arms.length;
  }

  get canAddTurn(): boolean {
    return this.canDrive && !this.#replaysCall;
  }

  get canSkip(): boolean {
    return this.stagedTurn !== null && this.streamingArms.length === 0;
  }

  get canFork(): boolean {
    return this.#openRun.may('replay') && this.#openRun.run.kind === 'comparison' && !this.#replaysCall;
  }

  isBusy(command: string): boolean {
    return this.#pending.has(command);
  }

  start(): Promise<boolean> {
    this.#openRun.view.tailing = true;
    return this.#command('start', () =>
      api.post(this.#openRun.url('/start'), { autoRun: this.startsOnAuto }),
    );
  }

  send(arms: ArmName[]): Promise<boolean> {
    this.#openRun.view.tailing = true;
    return this.#command(`send:${arms.join()}`, () =>
      api.post(this.#openRun.url('/send'), { turn: this.stagedTurn!, arms }),
    );
  }

  setAuto(arm: ArmName, enabled: boolean): Promise<boolean> {
    return this.#command(`auto:${arm}:${enabled}`, () =>
      api.post(this.#openRun.url('/auto'), { arm, enabled }),
    );
  }

  retry(arm: ArmName, turn: number): Promise<boolean> {
    this.#openRun.view.tailing = true;
    return this.#command(`retry:${arm}`, () => api.post(this.#openRun.url('/retry'), { arm, turn }));
  }

  restart(arm: ArmName): Promise<boolean> {
    return this.#command(`restart:${arm}`, () => api.post(this.#openRun.url('/restart'), { arm }));
  }

  cancel(arm?: ArmName): Promise<boolean> {
    return this.#command(`cancel:${arm ?? 'all'}`, () => api.post(this.#openRun.url('/cancel'), { arm }));
  }

  skip(): Promise<boolean> {
    return this.#command('skip', () => api.post(this.#openRun.url('/skip'), { turn: this.stagedTurn! }));
  }

  edit(turn: number, message: string): Promise<boolean> {
    return this.#command('edit', () => api.post(this.#openRun.url('/edit'), { turn, message }));
  }

  addTurn(message: string): Promise<boolean> {
    this.#openRun.view.tailing = true;
    return this.#command('add-turn', () =>
      api.post(this.#openRun.url('/add-turn'), { turn: this.#openRun.run.script.length, message }),
    );
  }

  answer(arm: ArmName, questionId: string, answer: string): Promise<boolean> {
    this.#openRun.view.tailing = true;
    return this.#command(`answer:${arm}`, () =>
      api.post(this.#openRun.url('/answer'), { arm, questionId, answer }),
    );
  }

  /** A run of a single model call has no turns to edit, add or fork. Its messages are edited in the config form. */
  get #replaysCall(): boolean {
    return this.#openRun.run.spanId !== undefined;
  }

  #armsWhereLastTurn(matches: (turn: ArmTurn) => boolean): ArmName[] {
    return this.#openRun.arms.filter((arm) => {
      const last = this.#openRun.run.arms[arm]?.turns.at(-1);
      return last !== undefined && matches(last);
    });
  }

  /** Returns whether the server accepted the command. Ignores a duplicate while it is pending, as on a double click. */
  async #command(key: string, request: () => Promise<unknown>): Promise<boolean> {
    if (this.#pending.has(key)) return false;
    this.#pending.add(key);
    this.error = null;
    try {
      await request();
      return true;
    } catch (error) {
      this.error = messageOf(error);
      return false;
    } finally {
      this.#pending.delete(key);
    }
  }
}

export const [getControls, setControls] = createContext<RunControls>();
