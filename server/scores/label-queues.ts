import { randomUUID } from 'node:crypto';
import type { Actor } from '../../src/lib/protocol/access.js';
import type { Page } from '../../src/lib/protocol/common.js';
import type {
  LabelQueue,
  LabelQueueInput,
  LabelQueueItem,
  LabelQueueRow,
  LabelQueueSettings,
  LabelQueueStep,
} from '../../src/lib/protocol/label-queues.js';
import type { Notice } from '../../src/lib/protocol/notices.js';
import type { Score } from '../../src/lib/protocol/scores.js';
import { sessionQuery } from '../../src/lib/protocol/telemetry.js';
import type { Exclusively } from '../cluster/locks.js';
import type { LabelHoldStore, LabelQueueStore } from '../store/score-store.js';
import type { TelemetryStore } from '../store/telemetry-store.js';
import type { Channel } from '../util/channel.js';
import { AppError, found } from '../util/errors.js';
import type { Scores } from './index.js';

/** How long a session stays with a reviewer whose page has stopped saying that it is open. */
export const HOLD_MS = 90_000;
const CANDIDATES_AT_ONCE = 200;

export interface LabelQueuesDeps {
  store: LabelQueueStore;
  holds: LabelHoldStore;
  /** Two people who ask at once must not both see a session as free. */
  exclusively: Exclusively;
  scores: Pick<Scores, 'list'>;
  telemetry: Pick<TelemetryStore, 'missing' | 'sessions'>;
  notices: Channel<Notice>;
}

/** Deals sessions to the people who label them with a rubric, so that none is labelled more often than asked. */
export class LabelQueues {
  readonly #deps: LabelQueuesDeps;
  /** The timers that tell pages when a hold has run out, by queue and person. */
  readonly #expiries = new Map<string, NodeJS.Timeout>();

  constructor(deps: LabelQueuesDeps) {
    this.#deps = deps;
  }

  list(): Promise<LabelQueueRow[]> {
    return this.#deps.store.list();
  }

  async get(id: string): Promise<LabelQueue> {
    const queue = await this.#row(id);
    const people = new Map<string, LabelQueue['people'][number]>();
    for (const row of await this.#deps.store.finishedCounts(id)) {
      people.set(row.person.id, { ...row, openSessionId: null });
    }
    for (const { person, sessionId } of await this.#deps.holds.list(id)) {
      people.set(person.id, { person, finished: 0, ...people.get(person.id), openSessionId: sessionId });
    }
    return { ...queue, people: [...people.values()] };
  }

  async create(input: LabelQueueInput, by: Actor): Promise<LabelQueue> {
    const [missing] = await this.#deps.telemetry.missing(input.sessionIds);
    if (missing !== undefined) throw new AppError('not_found', `There is no session ${missing}.`);
    const id = randomUUID();
    await this.#deps.store.add(id, input, by, new Date().toISOString());
    this.#announce(id);
    return this.get(id);
  }

  async edit(id: string, changes: Partial<LabelQueueSettings>): Promise<LabelQueue> {
    await this.#row(id);
    await this.#deps.store.edit(id, changes);
    this.#announce(id);
    return this.get(id);
  }

  /** The labels that people gave stay. */
  async remove(id: string): Promise<void> {
    await this.#row(id);
    await this.#deps.store.remove(id);
    this.#announce(id);
  }

  async items(id: string, page: Page): Promise<LabelQueueItem[]> {
    const queue = await this.#row(id);
    const entries = await this.#deps.store.entries(id, page);
    const among = entries.map(({ sessionId }) => sessionId);
    const query = { ...sessionQuery.parse({}), limit: page.limit, replays: true, among };
    const rows = new Map((await this.#deps.telemetry.sessions(query)).map((row) => [row.session_id, row]));
    return Promise.all(
      entries.map(async (entry) => ({
        ...entry,
        exists: rows.has(entry.sessionId),
        firstMessage: rows.get(entry.sessionId)?.first_message ?? null,
        answers: await this.#answers(queue, entry.sessionId),
      })),
    );
  }

  /** Records what the person did with their session, and deals them another. Null means that none is left for them. */
  next(id: string, person: Actor, { finished, skipped }: LabelQueueStep): Promise<string | null> {
    return this.#deps.exclusively('label-queues', async () => {
      const queue = await this.#row(id);
      for (const sessionId of [finished, skipped])
        if (sessionId !== undefined) await this.#checkHolds(id, sessionId);
      if (finished !== undefined) {
        await this.#checkAnswered(queue, finished, person);
        await this.#deps.store.mark(id, finished, person.id, 'finished');
      }
      if (skipped !== undefined) await this.#deps.store.mark(id, skipped, person.id, 'skipped');
      const sessionId = await this.#deal(id, person, skipped);
      await this.#hold(id, person, sessionId);
      this.#announce(id);
      return sessionId;
    });
  }

  /** Says which session a person has open, or with null that they have left. A page repeats this within `HOLD_MS`. */
  async open(id: string, person: Actor, sessionId: string | null): Promise<void> {
    if (sessionId !== null) await this.#checkHolds(id, sessionId);
    if (await this.#hold(id, person, sessionId)) this.#announce(id);
  }

  close(): void {
    for (const expiry of this.#expiries.values()) clearTimeout(expiry);
  }

  async #row(id: string): Promise<LabelQueueRow> {
    return found(await this.#deps.store.get(id), `queue ${id}`);
  }

  async #checkHolds(id: string, sessionId: string): Promise<void> {
    if (await this.#deps.store.holds(id, sessionId)) return;
    throw new AppError('not_found', `The session ${sessionId} is not in this queue.`);
  }

  async #answers({ rubric }: LabelQueueRow, sessionId: string): Promise<Score[]> {
    const scores = await this.#deps.scores.list({ sessionId });
    return scores.filter(({ source, name }) => source === 'person' && rubric.some((it) => it.name === name));
  }

  async #checkAnswered(queue: LabelQueueRow, sessionId: string, person: Actor): Promise<void> {
    const own = (await this.#answers(queue, sessionId)).filter(
      (it) => it.author?.id === person.id && !it.traceId,
    );
    const open = queue.rubric.filter(
      ({ per, name, choices }) =>
        per === 'session' && !own.some((answer) => answer.name === name && choices.includes(answer.value)),
    );
    if (open.length === 0) return;
    throw new AppError('conflict', `Answer ${open.map(({ name }) => `“${name}”`).join(' and ')} first.`);
  }

  async #deal(id: string, person: Actor, except?: string): Promise<string | null> {
    const others = (await this.#deps.holds.list(id)).filter((hold) => hold.person.id !== person.id);
    for (let offset = 0; ; offset += CANDIDATES_AT_ONCE) {
      const candidates = await this.#deps.store.candidates(id, person.id, {
        limit: CANDIDATES_AT_ONCE,
        offset,
      });
      if (candidates.length === 0) return null;
      const gone = await this.#deps.telemetry.missing(candidates.map(({ sessionId }) => sessionId));
      const free = candidates.find(
        ({ sessionId, lacking }) =>
          sessionId !== except &&
          !gone.includes(sessionId) &&
          others.filter((hold) => hold.sessionId === sessionId).length < lacking,
      );
      if (free) return free.sessionId;
    }
  }

  /** Returns whether the person now has another session open than before. */
  async #hold(queueId: string, { id }: Actor, sessionId: string | null): Promise<boolean> {
    const hasChanged = await this.#deps.holds.set(queueId, id, sessionId, HOLD_MS);
    const key = `${queueId} ${id}`;
    clearTimeout(this.#expiries.get(key));
    const expire = () => this.#expiries.delete(key) && this.#announce(queueId);
    if (sessionId === null) this.#expiries.delete(key);
    else this.#expiries.set(key, setTimeout(expire, HOLD_MS + 1).unref());
    return hasChanged;
  }

  #announce(id: string): void {
    this.#deps.notices.publish({ topic: 'label-queues', id });
  }
}
