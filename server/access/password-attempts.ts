import pLimit from 'p-limit';
import { AppError } from '../util/errors.js';
import { LoginRateLimit } from './login-rate-limit.js';

/** Hashing runs on Node's four pool threads, which files and DNS need too. */
const HASHES_AT_ONCE = 2;
export const MAX_WAITING_PASSWORDS = 100;

/** Limits how fast passwords can be tried: from one address, on one account, and on the whole server. */
export class PasswordAttempts {
  readonly #byClient = new LoginRateLimit('passwords');
  readonly #byAccount = new LoginRateLimit('passwords');
  readonly #queue = pLimit(HASHES_AT_ONCE);

  /** The limits are checked when an attempt's turn comes, so sending many at once gains nothing. */
  async attempt<T>(client: string, account: string, tryPassword: () => Promise<T>): Promise<T> {
    if (this.#queue.pendingCount >= MAX_WAITING_PASSWORDS) {
      throw new AppError('too_fast', 'Too many people are logging in at once. Try again shortly.');
    }
    return this.#queue(() =>
      this.#byClient.attempt(client, () => this.#byAccount.attempt(account, tryPassword)),
    );
  }
}
