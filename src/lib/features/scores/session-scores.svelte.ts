import { page } from '$app/state';
import { api, apiUrl } from '$lib/client/api.js';
import { getMe } from '$lib/client/me.svelte.js';
import { Resource } from '$lib/client/resource.svelte.js';
import type { Turn } from '$lib/protocol/conversation.js';
import type { LabelQueue } from '$lib/protocol/label-queues.js';
import { FREE_LABEL } from '$lib/protocol/score-rules.js';
import type { Score, ScoreValue } from '$lib/protocol/scores.js';
import { toastError } from '$lib/ui/toast.svelte.js';

export interface Label {
  name: string;
  value: ScoreValue;
  comment?: string;
}

interface Change extends Label {
  traceId: string | null;
  on: boolean;
}

/** The live scores of the session that a page shows, and the queue that it was opened from. Guests get neither. */
export class SessionScores {
  readonly loaded: Resource<Score[]>;
  readonly queue: Resource<LabelQueue | null>;
  readonly queueId = $derived(page.url.searchParams.get('queue'));

  readonly #me = getMe();
  readonly #sessionId: () => string;
  /** Changes that the server has not confirmed. They show at once, so that keys can be pressed in quick succession. */
  #unconfirmed = $state.raw<Change[]>([]);
  #sending: Promise<unknown> = Promise.resolve();

  constructor(sessionId: () => string) {
    this.#sessionId = sessionId;
    this.loaded = new Resource(async (signal) => (this.#me.may('browse') ? this.#read(signal) : []))
      .refreshOn('scores')
      .refreshOn('sessions', ({ sessionIds }) => sessionIds?.includes(this.sessionId) ?? true);
    this.queue = new Resource(async (signal) =>
      this.queueId && this.#me.may('browse')
        ? api.get(apiUrl('/api/label-queues/:id', { id: this.queueId }), {}, signal)
        : null,
    ).refreshOn('label-queues', ({ id }) => id === this.queueId);
  }

  get sessionId(): string {
    return this.#sessionId();
  }

  get all(): Score[] {
    return this.loaded.value ?? [];
  }

  /** Without a turn, the scores that name no trace. */
  on(turn?: Turn): Score[] {
    return this.all.filter(({ traceId }) => (turn ? traceId && turn.traceIds.includes(traceId) : !traceId));
  }

  isMine({ source, author }: Score): boolean {
    return source === 'person' && author?.id === this.#me.actor?.id;
  }

  /** Whether this person has given the label. */
  has(label: Label, turn?: Turn): boolean {
    const change = this.#unconfirmed.findLast(
      ({ name, value, traceId }) =>
        name === label.name &&
        (name !== FREE_LABEL || value === label.value) &&
        (turn ? traceId && turn.traceIds.includes(traceId) : !traceId),
    );
    if (change) return change.on && change.value === label.value;
    return this.on(turn).some((it) => this.isMine(it) && it.name === label.name && it.value === label.value);
  }

  /** Gives the label or takes it back. Resolves to whether the server stored that. */
  set(label: Label, on: boolean, turn?: Turn): Promise<boolean> {
    // Late telemetry can change which trace leads a turn, so an earlier label is changed on the trace that it has.
    const earlier = this.on(turn).find((it) => this.isMine(it) && it.name === label.name);
    const change = { ...label, on, traceId: earlier?.traceId ?? turn?.trace_id ?? null };
    this.#unconfirmed = [...this.#unconfirmed, change];
    const sent = this.#sending.then(() => this.#send(change));
    this.#sending = sent;
    return sent;
  }

  toggle(label: Label, turn?: Turn): Promise<boolean> {
    return this.set(label, !this.has(label, turn), turn);
  }

  /** Resolves once every change so far has been answered. */
  async settled(): Promise<void> {
    await this.#sending;
  }

  #read(signal?: AbortSignal): Promise<Score[]> {
    return api.get('/api/scores', { sessionId: this.sessionId }, signal);
  }

  async #send(change: Change): Promise<boolean> {
    const { traceId, ...label } = change;
    try {
      await api.put('/api/labels', {
        ...label,
        targets: [{ sessionId: this.sessionId, traceId: traceId ?? undefined }],
      });
      this.loaded.set(await this.#read().catch(() => this.all));
      return true;
    } catch (error) {
      toastError(error);
      return false;
    } finally {
      this.#unconfirmed = this.#unconfirmed.filter((other) => other !== change);
    }
  }
}
