import type { Notice, Topic } from '../protocol/notices.js';
import { ApiError, messageOf } from './api.js';
import { onNotice } from './socket.js';

const PAUSE_BETWEEN_REFRESHES_MS = 250;
const MAX_PAUSE_MS = 5000;

/**
 * Data loaded from the server. Create it while a component initialises: it loads at once, and reloads
 * whenever reactive state that `load` reads before its first `await` changes.
 */
export class Resource<T> {
  /** Keeps the previous value during a reload. */
  value = $state.raw<T>();
  error = $state.raw<ApiError | null>(null);
  loading = $state(true);

  readonly #load: (signal: AbortSignal) => Promise<T>;
  #controller = new AbortController();
  #refreshing = false;
  #stale = false;

  constructor(load: (signal: AbortSignal) => Promise<T>) {
    this.#load = load;
    $effect(() => {
      this.#controller = new AbortController();
      this.loading = true;
      void this.#fetch();
      return () => this.#controller.abort();
    });
  }

  /** Reloads on each notice that `matches`, and after a reconnection. */
  refreshOn<K extends Topic>(
    topic: K,
    matches: (notice: Notice & { topic: K }) => boolean = () => true,
  ): this {
    $effect(() =>
      onNotice(topic, (notice) => {
        if (!notice || matches(notice)) void this.refresh();
      }),
    );
    return this;
  }

  /** Reloads without setting `loading`. A burst of calls is coalesced, so only one refresh runs at a time. */
  async refresh(): Promise<void> {
    this.#stale = true;
    if (this.#refreshing) return;
    this.#refreshing = true;
    while (this.#stale && !this.#controller.signal.aborted) {
      this.#stale = false;
      const started = performance.now();
      await this.#fetch();
      // A slow read waits as long again, so that one open tab cannot keep the server busy.
      const pause = Math.min(Math.max(PAUSE_BETWEEN_REFRESHES_MS, performance.now() - started), MAX_PAUSE_MS);
      if (this.#stale) await new Promise((resolve) => setTimeout(resolve, pause));
    }
    this.#refreshing = false;
  }

  /** Shows what a write has answered. Loads under way may be older or newer, so a new one replaces them. */
  set(value: T): void {
    this.#latest++;
    this.value = value;
    void this.refresh();
  }

  #latest = 0;

  async #fetch(): Promise<void> {
    const { signal } = this.#controller;
    const request = ++this.#latest;
    const superseded = () => signal.aborted || request !== this.#latest;
    try {
      const value = await this.#load(signal);
      if (superseded()) return;
      this.value = value;
      this.error = null;
    } catch (error) {
      if (superseded()) return;
      this.error = error instanceof ApiError ? error : new ApiError(0, messageOf(error));
    }
    this.loading = false;
  }
}
