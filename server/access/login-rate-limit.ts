import { WRONG_TRIES, type WrongTries } from '../cluster/wrong-tries.js';
import { AppError } from '../util/errors.js';
import { hashToken } from '../util/tokens.js';

export const MAX_WRONG_TOKENS = WRONG_TRIES.points;

/** Blocks a client for the rest of a minute once it has sent too many wrong secrets. Right ones are not counted. */
export class LoginRateLimit {
  readonly #counts: WrongTries;

  constructor(
    counts: WrongTries,
    readonly secrets: 'tokens' | 'passwords',
    readonly per: 'address' | 'account',
  ) {
    this.#counts = counts;
  }

  async attempt<T>(client: string, tryToken: () => Promise<T>): Promise<T> {
    // Hashed, because people sometimes type their password as their account.
    const key = `${this.secrets}:${this.per}:${hashToken(client)}`;
    const { consumedPoints = 0, msBeforeNext = 0 } = (await this.#counts.get(key)) ?? {};
    if (consumedPoints >= MAX_WRONG_TOKENS && msBeforeNext > 0) {
      const seconds = Math.ceil(msBeforeNext / 1000);
      throw new AppError('too_fast', `Too many wrong ${this.secrets}. Try again in ${seconds} s.`);
    }
    try {
      return await tryToken();
    } catch (error) {
      if (error instanceof AppError && error.kind === 'unauthenticated') await this.#counts.penalty(key);
      throw error;
    }
  }
}
