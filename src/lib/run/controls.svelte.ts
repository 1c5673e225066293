import { createContext } from 'svelte';
import { SvelteSet } from 'svelte/reactivity';
import { api, messageOf } from '$lib/client/api.js';
import { Drafts, type Draft } from '$lib/client/drafts.svelte.js';
import { links } from '$lib/client/links.js';
import type { ArmName, ArmTurn } from '$lib/protocol/run.js';
import type { OpenRun } from './open-run.svelte.js';

export const hasStopped = (turn: ArmTurn): boolean =>
  turn.status === 'failed' || turn.status === 'cancelled' || turn.status === 'interrupted';

/** A dialog about one turn. */
export type TurnDialog = { kind: 'fork'; turn: number } | { kind: 'requests'; turn: number; arm: ArmName };

/** A user's message that is being edited or added. `original` is what it said before. */
export interface MessageDraft extends Draft {
  turn: number;
  original: string;
}

const MESSAGE = 'next';
const EDIT_FIRST = 'Save or discard your edit of the message first.';

/**
 * The commands that drive a run. Each names the turn or arm it is for, and its result arrives in the run's
 * document.
 */
export class RunControls {
  /** Why the last command failed: for example, someone else sent the turn first. */
  error = $state<string | null>(null);
  /** Whether `start` turns on auto-run. */
  startsOnAuto = $state(true);
  dialog = $state.raw<TurnDialog | null>(null);

  /** Tool results that are being typed, by the id of the agent's question. */
  readonly answerDrafts: Drafts;

  readonly #openRun: OpenRun;
  readonly #messageDrafts: Drafts<MessageDraft>;
  readonly #pending = new SvelteSet<string>();

  constructor(openRun: OpenRun) {
    const place = { page: links.run(openRun.run.id), personId: openRun.me.id };
    this.#openRun = openRun;
    this.#messageDrafts = new Drafts({ ...place, kind: 'message' });
    this.answerDrafts = new Drafts({ ...place, kind: 'answer' });
  }

  /** The turn whose message can be written now: the staged one, or a new one after the last. */
  get writableTurn(): number | null {
    const { status, script } = this.#openRun.run;
    if (this.canDrive && this.canEdit) return this.stagedTurn;
    return status === 'completed' && this.canAddTurn ? script.length : null;
  }

  /** If the run moves on, a draft stays for as long as it holds words of this person's. */
  get messageDraft(): MessageDraft | null {
    const draft = this.#messageDrafts.get(MESSAGE);
    return draft && (draft.turn === this.writableTurn || this.#hasUnsavedMessage) ? draft : null;
  }

  /** Whether the editor is open on the message that will be sent next. */
  get isEditing(): boolean {
    return this.messageDraft?.turn === this.writableTurn;
  }

  /** The turn that was just skipped, as long as no arm has been sent a later one. */
  get undoableSkip(): number | null {
    const { run } = this.#openRun;
    const arms = this.playingArms;
    const turn = run.queue.stagedIndex - 1;
    const isLatest = arms.every((arm) => run.arms[arm]?.turns.length === turn + 1);
    const isSkipped = arms.some((arm) => {
      const attempt = this.#openRun.turnOf(arm, turn);
      return attempt?.status === 'skipped' && attempt.sentBy !== null;
    });
    return this.canDrive && isLatest && isSkipped ? turn : null;
  }

  /** Opens the editor on `writableTurn`, with any words left over from an earlier turn. */
  editMessage(): void {
    const turn = this.writableTurn;
    if (turn === null) return;
    const original = this.#openRun.run.script[turn]?.text ?? '';
    const text = this.messageDraft?.text ?? original;
    this.#messageDrafts.set(MESSAGE, {
      title: `Message for turn ${this.#openRun.numberOf(turn)}`,
      text,
      turn,
      original,
    });
  }

  typeMessage(text: string): void {
    const draft = this.#messageDrafts.get(MESSAGE);
    if (draft) this.#messageDrafts.set(MESSAGE, { ...draft, text });
  }

  discardMessage(): void {
    this.#messageDrafts.delete(MESSAGE);
    if (this.error === EDIT_FIRST) this.error = null;
  }

  async saveMessage(): Promise<void> {
    const draft = this.messageDraft;
    if (!draft) return;
    const { turn, text: message } = draft;
    const current = this.#openRun.run.script[turn];
    if (!current) this.#openRun.view.tailing = true;
    const url = this.#openRun.url(current ? '/edit' : '/add-turn');
    const isSaved =
      message === current?.text || (await this.#command('message', () => api.post(url, { turn, message })));
    if (isSaved && this.#messageDrafts.get(MESSAGE)?.text === message) this.discardMessage();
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

  /** All arms but the variants that the run went on without. */
  get playingArms(): ArmName[] {
    return this.#openRun.arms.filter((arm) => !this.#openRun.run.arms[arm]?.dropped);
  }

  /** The arms that have not been sent the staged turn. */
  get readyArms(): ArmName[] {
    const { stagedTurn } = this;
    return stagedTurn === null
      ? []
      : this.playingArms.filter((arm) => !this.#openRun.turnOf(arm, stagedTurn));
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
    return this.stagedTurn !== null && this.readyArms.length === this.playingArms.length;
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

  async send(arms: ArmName[]): Promise<boolean> {
    if (this.#wouldDropEdit()) return false;
    this.#openRun.view.tailing = true;
    return this.#command(`send:${arms.join()}`, () =>
      api.post(this.#openRun.url('/send'), { turn: this.stagedTurn!, arms }),
    );
  }

  async setAuto(arm: ArmName, enabled: boolean): Promise<boolean> {
    if (enabled && this.#wouldDropEdit()) return false;
    return this.#command(`auto:${arm}:${enabled}`, () =>
      api.post(this.#openRun.url('/auto'), { arm, enabled }),
    );
  }

  get isAllOnAuto(): boolean {
    return this.playingArms.every((arm) => this.#openRun.run.arms[arm]?.autoRun);
  }

  setAllAuto(enabled: boolean): void {
    for (const arm of this.playingArms) void this.setAuto(arm, enabled);
  }

  retry(arm: ArmName, turn: number): Promise<boolean> {
    this.#openRun.view.tailing = true;
    return this.#command(`retry:${arm}`, () => api.post(this.#openRun.url('/retry'), { arm, turn }));
  }

  restart(arm: ArmName): Promise<boolean> {
    return this.#command(`restart:${arm}`, () => api.post(this.#openRun.url('/restart'), { arm }));
  }

  /** The run cannot do without its control, or its last variant. */
  canDrop(arm: ArmName): boolean {
    return arm !== 'control' && this.stoppedArms.includes(arm) && this.playingArms.length > 2;
  }

  drop(arm: ArmName): Promise<boolean> {
    return this.#command(`drop:${arm}`, () => api.post(this.#openRun.url('/drop'), { arm }));
  }

  cancel(arm?: ArmName): Promise<boolean> {
    return this.#command(`cancel:${arm ?? 'all'}`, () => api.post(this.#openRun.url('/cancel'), { arm }));
  }

  async skip(): Promise<boolean> {
    if (this.#wouldDropEdit()) return false;
    return this.#command('skip', () => api.post(this.#openRun.url('/skip'), { turn: this.stagedTurn! }));
  }

  unskip(turn: number): Promise<boolean> {
    return this.#command('unskip', () => api.post(this.#openRun.url('/unskip'), { turn }));
  }

  answer(arm: ArmName, questionId: string, answer: string): Promise<boolean> {
    this.#openRun.view.tailing = true;
    return this.#command(`answer:${arm}`, async () => {
      await api.post(this.#openRun.url('/answer'), { arm, questionId, answer });
      this.answerDrafts.delete(questionId);
    });
  }

  /** A run of a single model call has no turns to edit, add or fork. Its messages are edited in the config form. */
  get #replaysCall(): boolean {
    return this.#openRun.run.spanId !== undefined;
  }

  get #hasUnsavedMessage(): boolean {
    const draft = this.#messageDrafts.get(MESSAGE);
    if (!draft?.text.trim()) return false;
    return draft.text !== draft.original && draft.text !== this.#openRun.run.script[draft.turn]?.text;
  }

  /** Refuses, with a reason, to move past a message that this person is in the middle of changing. */
  #wouldDropEdit(): boolean {
    if (!this.isEditing || !this.#hasUnsavedMessage) return false;
    this.error = EDIT_FIRST;
    return true;
  }

  #armsWhereLastTurn(matches: (turn: ArmTurn) => boolean): ArmName[] {
    return this.playingArms.filter((arm) => {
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
