import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import type { ProviderRequest, RunDetail, Waiting } from '../../src/lib/protocol/run.js';
import type { Lease } from '../leases/lease.js';
import { Channel } from '../util/channel.js';
import { isOutage, Outage } from '../util/errors.js';
import { log } from '../util/log.js';
import { withRetry } from '../util/retry.js';
import type { Attempt, ByArm, RunCommit, RunRecord, RunStore } from '../store/run-store.js';
import { currentAttempts } from './attempts.js';
import { Draft } from './draft.js';
import { detailOf, stateOf, summaryOf } from './run-view.js';
import type { RunEvent } from './run-reader.js';
import { withClippedTools } from './transcript.js';

const SAVE_STREAMED_MS = 500;

interface ActiveRunDeps {
  record: RunRecord;
  store: RunStore;
  lease: Lease;
}

/** A run held in memory. It applies changes one at a time, and commits each before it tells its watchers. */
export class ActiveRun {
  readonly record: RunRecord;
  readonly lease: Lease;
  readonly events = new Channel<RunEvent>();
  /** Fires with each committed draft. The dispatcher then carries out its effects. */
  readonly commits = new Channel<Draft>();
  readonly questions: ByArm<Waiting> = {};

  readonly #store: RunStore;
  readonly #serially = pLimit(1);
  readonly #unsaved = new Set<Attempt>();
  #requests: RunCommit['requests'] = [];
  #saveTimer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor({ record, store, lease }: ActiveRunDeps) {
    this.lease = lease;
    this.record = record;
    this.#store = store;
  }

  get id(): string {
    return this.record.inputs.id;
  }

  get closed(): boolean {
    return this.#closed;
  }

  detail(): RunDetail {
    return detailOf(this.record, this.questions);
  }

  /** Makes a change, all or nothing: if `edit` or the commit throws, the run is as it was. */
  update(edit: (draft: Draft) => void): Promise<void> {
    return this.#serially(async () => {
      if (this.#closed) throw new Outage('This run is closing. Try again.');
      this.lease.lost.throwIfAborted();
      const draft = new Draft(this.record);
      edit(draft);
      if (this.#changesNothing(draft)) return;
      await this.#commit(draft);
      this.#apply(draft);
    });
  }

  /** For a change that no user is waiting to repeat. Retries until the commit works (a full disk has room) or the server stops. */
  updateWithRetry(what: string, edit: (draft: Draft) => void, shutdown: AbortSignal): Promise<void> {
    return withRetry(
      what,
      () => this.update(edit),
      shutdown,
      () => !this.#closed,
    );
  }

  /** Shows streamed text at once, and saves it shortly. */
  appendText(attempt: Attempt, field: 'output' | 'reasoning', text: string): void {
    attempt.turn[field] += text;
    this.events.publish({ type: 'text', arm: attempt.arm, index: attempt.index, field, text });
    this.#saveSoon(attempt);
  }

  /** Like `appendText`, for any other streamed change, which the caller has already made to the attempt. */
  publishStreamed(attempt: Attempt): void {
    this.#publishTurn(attempt);
    this.#saveSoon(attempt);
  }

  addRequest(attempt: Attempt, request: ProviderRequest): void {
    this.#requests.push({ arm: attempt.arm, index: attempt.index, attempt: attempt.turn.attempt, request });
    attempt.turn.requestCount++;
    this.publishStreamed(attempt);
  }

  publishState(): void {
    this.events.publish({ type: 'state', ...stateOf(this.record, this.questions) });
  }

  /** Commits whatever has streamed in since the last commit. */
  save(): Promise<void> {
    return this.update(() => {});
  }

  /** Waits for changes under way, and refuses later ones. */
  close(): Promise<void> {
    return this.#serially(() => {
      this.#closed = true;
      clearTimeout(this.#saveTimer);
    });
  }

  #changesNothing({ head, lines, added, patches }: Draft): boolean {
    const sameHead = isDeepStrictEqual(
      { ...head, updatedAt: null },
      { ...this.record.head, updatedAt: null },
    );
    return sameHead && lines.size + added.length + patches.size + this.#unsaved.size === 0;
  }

  async #commit(draft: Draft): Promise<void> {
    const changed = [...new Set([...this.#unsaved, ...draft.patches.keys()])];
    const requests = this.#requests;
    this.#unsaved.clear();
    this.#requests = [];
    try {
      const commit = {
        head: draft.head,
        summary: summaryOf(draft.preview()),
        lines: draft.lines,
        added: draft.added,
        changed: changed.map((attempt) => draft.patched(attempt)),
        requests,
      };
      await this.lease.commit((fence) => this.#store.commit(this.id, commit, fence));
    } catch (error) {
      this.#requests.unshift(...requests);
      for (const attempt of changed) this.#saveSoon(attempt);
      throw error;
    }
  }

  #apply(draft: Draft): void {
    const { record } = this;
    record.head = draft.head;
    record.attempts.push(...draft.added);
    for (const attempt of draft.patches.keys()) Object.assign(attempt, draft.patched(attempt));
    for (const [index, line] of draft.lines) {
      record.script[index] = line;
      this.events.publish({ type: 'line', index, line });
    }
    for (const effect of draft.effects) {
      const { arm } = effect;
      if (effect.type === 'clear') this.events.publish({ type: 'cleared', arm });
      if (effect.type === 'unskip') this.events.publish({ type: 'cleared', arm, from: effect.turn });
    }
    for (const attempt of [...draft.patches.keys(), ...draft.added]) this.#publishTurn(attempt);
    this.publishState();
    this.commits.publish(draft);
  }

  #publishTurn(attempt: Attempt): void {
    const { arm, index, turn } = attempt;
    if (this.events.size === 0 || currentAttempts(this.record, arm)[index] !== attempt) return;
    this.events.publish({ type: 'turn', arm, index, turn: withClippedTools(turn) });
  }

  #saveSoon(attempt: Attempt): void {
    this.#unsaved.add(attempt);
    if (this.#closed) return;
    this.#saveTimer ??= setTimeout(() => {
      this.#saveTimer = undefined;
      this.save().catch((err: unknown) => {
        if (!isOutage(err)) log.warn({ err }, 'streamed text could not be saved yet');
      });
    }, SAVE_STREAMED_MS);
  }
}
