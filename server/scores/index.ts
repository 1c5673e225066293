import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { Actor } from '../../src/lib/protocol/access.js';
import type { Notice } from '../../src/lib/protocol/notices.js';
import { MAX_SCORES_AT_ONCE } from '../../src/lib/protocol/score-rules.js';
import type {
  LabelInput,
  Score,
  ScoreOverview,
  ScoreQuery,
  ScoreReceipt,
  ScoreSummary,
} from '../../src/lib/protocol/scores.js';
import type { SessionFilter } from '../../src/lib/protocol/telemetry.js';
import type { Redactor } from '../redaction/redactor.js';
import type { NewScore, ScoreOrigin, ScoreReads, ScoreSink, ScoreStore } from '../store/score-store.js';
import type { TelemetryStore } from '../store/telemetry-store.js';
import type { Channel, Unsubscribe } from '../util/channel.js';
import { AppError, found } from '../util/errors.js';
import { log } from '../util/log.js';
import { readScore } from './read-score.js';

/** A larger batch is committed in parts, so that it cannot hold up streaming. */
const SCORES_PER_COMMIT = 500;
/** After telemetry arrives, the newest of the response ids that scores wait for are looked up. */
export const MAX_AWAITED_RESPONSES = 1000;
const LOOK_UP_AFTER_MS = 500;
const NOTICE_EVERY_MS = 100;

export interface ScoresDeps {
  store: ScoreStore;
  telemetry: ScoreReads & Pick<TelemetryStore, 'changes' | 'deleteSession'>;
  notices: Channel<Notice>;
  redactor(): Promise<Redactor | null>;
  mayModerate(actor: Actor): Promise<boolean>;
}

/** Stores and reads scores, whatever their source. */
export class Scores implements ScoreSink {
  readonly #deps: ScoresDeps;
  readonly #unsubscribe: Unsubscribe;
  #noticeTimer: NodeJS.Timeout | undefined;
  #lookUpTimer: NodeJS.Timeout | undefined;
  #lookingUp: Promise<void> = Promise.resolve();

  constructor(deps: ScoresDeps) {
    this.#deps = deps;
    this.#unsubscribe = deps.telemetry.changes.subscribe(() => this.#lookUpSoon());
  }

  list(query: Partial<ScoreQuery>): Promise<Score[]> {
    return this.#deps.telemetry.scores({ limit: MAX_SCORES_AT_ONCE, offset: 0, ...query });
  }

  names(): Promise<ScoreSummary[]> {
    return this.#deps.telemetry.scoreNames();
  }

  overview(filter: SessionFilter): Promise<ScoreOverview> {
    return this.#deps.telemetry.scoreOverview(filter);
  }

  async record(items: unknown[], origin: ScoreOrigin): Promise<ScoreReceipt> {
    const receipt: ScoreReceipt = { ids: [], stored: 0, refused: [] };
    const redactor = await this.#deps.redactor();
    for (let start = 0; start < items.length; start += SCORES_PER_COMMIT) {
      if (start > 0) await yieldToEventLoop();
      const accepted: NewScore[] = [];
      for (const item of items.slice(start, start + SCORES_PER_COMMIT)) {
        const score = readScore(item, origin, redactor);
        if ('reason' in score) receipt.refused.push({ index: receipt.ids.length, ...score });
        else accepted.push(score);
        receipt.ids.push('reason' in score ? null : score.id);
      }
      if (accepted.length === 0) continue;
      await this.#deps.store.save(accepted);
      receipt.stored += accepted.length;
      this.announce();
      await this.#anchor(accepted.flatMap(({ responseId }) => responseId ?? []));
    }
    return receipt;
  }

  /** Gives or takes back a person's own label. Returns the number of sessions or turns that it was applied to. */
  async label(author: Actor, { targets, on, ...label }: LabelInput): Promise<number> {
    const origin = { source: 'person', author } as const;
    const items = targets.map((target) => ({ ...target, ...label }));
    if (on) return (await this.record(items, origin)).stored;
    const redactor = await this.#deps.redactor();
    const given = items.map((item) => readScore(item, origin, redactor));
    return this.#remove(given.flatMap((score) => ('id' in score ? score.id : [])));
  }

  async remove(id: string, actor: Actor): Promise<void> {
    const { source, authorId } = found(await this.#deps.store.originOf(id), `score ${id}`);
    if (source === 'comment') {
      throw new AppError('conflict', 'This is a label of a comment. Edit the comment to remove it.');
    }
    if (authorId !== actor.id && !(await this.#deps.mayModerate(actor))) {
      throw new AppError('forbidden', 'Only its author or an admin may delete a score.');
    }
    await this.#remove([id]);
  }

  /** Deletes a session's telemetry and then its scores, whose comments may quote it. Returns whether it existed. */
  async deleteSession(sessionId: string): Promise<boolean> {
    const { telemetry, store } = this.#deps;
    // Only the telemetry says which traces are the session's, so its scores are listed first.
    const scores = await this.list({ sessionId, limit: Number.MAX_SAFE_INTEGER });
    if (!(await telemetry.deleteSession(sessionId))) return false;
    if (await this.#remove(scores.map(({ id }) => id))) await store.scrub();
    return true;
  }

  /** Tells browsers that scores changed. Call it after a change made elsewhere, such as to a comment's labels. */
  announce(): void {
    this.#noticeTimer ??= setTimeout(() => {
      this.#noticeTimer = undefined;
      this.#deps.notices.publish({ topic: 'scores' });
    }, NOTICE_EVERY_MS).unref();
  }

  async close(): Promise<void> {
    this.#unsubscribe();
    clearTimeout(this.#lookUpTimer);
    await this.#lookingUp;
    clearTimeout(this.#noticeTimer);
  }

  async #remove(ids: string[]): Promise<number> {
    const removed = await this.#deps.store.remove(ids);
    if (removed > 0) this.announce();
    return removed;
  }

  /** Moves the scores that name these responses onto their spans, where those have arrived. */
  async #anchor(responseIds: string[]): Promise<void> {
    if (responseIds.length === 0) return;
    const spans = await this.#deps.telemetry.responseSpans([...new Set(responseIds)]);
    if (spans.length === 0) return;
    await this.#deps.store.anchor(spans);
    this.announce();
  }

  #lookUpSoon(): void {
    this.#lookUpTimer ??= setTimeout(() => {
      this.#lookingUp = this.#lookingUp
        .then(async () => {
          this.#lookUpTimer = undefined;
          await this.#anchor(await this.#deps.store.awaitedResponses(MAX_AWAITED_RESPONSES));
        })
        .catch((err: unknown) => log.warn({ err }, 'scores could not be matched with their responses'));
    }, LOOK_UP_AFTER_MS).unref();
  }
}
