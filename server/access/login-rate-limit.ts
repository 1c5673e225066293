import { AppError } from '../util/errors.js';

export const MAX_WRONG_TOKENS = 20;
const WINDOW_MS = 60_000;

/** Blocks a client for the rest of a minute once it has sent too many wrong secrets. Right ones are not counted. */
export class LoginRateLimit {
  /** Ordered by when each client's window began, so the expired entries come first. */
  readonly #clients = new Map<string, { wrong: number; until: number }>();

  /** `secrets` names what is being tried, for the error message. */
  constructor(readonly secrets = 'tokens') {}

  async attempt<T>(client: string, tryToken: () => Promise<T>): Promise<T> {
    this.#dropExpired();
    const record = this.#clients.get(client);
    if (record && record.wrong >= MAX_WRONG_TOKENS) {
      const seconds = Math.ceil((record.until - Date.now()) / 1000);
      throw new AppError('too_fast', `Too many wrong ${this.secrets}. Try again in ${seconds} s.`);
    }
    try {
      return await tryToken();
    } catch (error) {
      if (error instanceof AppError && error.kind === 'unauthenticated') this.#countWrong(client);
      throw error;
    }
  }

  #countWrong(client: string): void {
    const { wrong = 0, until = Date.now() + WINDOW_MS } = this.#clients.get(client) ?? {};
    this.#clients.set(client, { wrong: wrong + 1, until });
  }

  #dropExpired(): void {
    for (const [client, { until }] of this.#clients) {
      if (until > Date.now()) return;
      this.#clients.delete(client);
    }
  }
}
