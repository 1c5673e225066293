import { AppError } from '../util/errors.js';
import { log } from '../util/log.js';
import { withRetry } from '../util/retry.js';

export interface OutboxDeps {
  /** Names the news in the log. */
  what: string;
  send(to: string, items: string[]): Promise<unknown>;
}

/**
 * Carries news that is announced only once to the work that it concerns. Through an outage it keeps trying, and merges
 * all that waits for the same work.
 */
export class Outbox {
  readonly #deps: OutboxDeps;
  readonly #waiting = new Map<string, Set<string>>();
  readonly #shutdown = new AbortController();

  constructor(deps: OutboxDeps) {
    this.#deps = deps;
  }

  add(to: string, items: string[]): void {
    const known = this.#waiting.get(to);
    if (known) return items.forEach((item) => known.add(item));
    if (items.length === 0 || this.#shutdown.signal.aborted) return;
    const waiting = new Set(items);
    this.#waiting.set(to, waiting);
    void this.#drain(to, waiting);
  }

  close(): void {
    this.#shutdown.abort();
  }

  async #drain(to: string, waiting: Set<string>): Promise<void> {
    const { what, send } = this.#deps;
    const { signal } = this.#shutdown;
    while (waiting.size > 0 && !signal.aborted) {
      const batch = new Set<string>();
      const sendBatch = () => {
        for (const item of waiting) batch.add(item);
        waiting.clear();
        return send(to, [...batch]);
      };
      await withRetry(what, sendBatch, signal).catch((err: unknown) => {
        const wasDeleted = err instanceof AppError && err.kind === 'not_found';
        if (!wasDeleted && !signal.aborted) log.error({ err }, `${what} was lost`);
      });
    }
    this.#waiting.delete(to);
  }
}
