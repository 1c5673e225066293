import pLimit from 'p-limit';
import type { WrongTries } from '../cluster/wrong-tries.js';
import { AppError } from '../util/errors.js';
import { LoginRateLimit } from './login-rate-limit.js';

/** Hashing runs on Node's four pool threads, which files and DNS need too. */
const HASHES_AT_ONCE = 2;
export const MAX_WAITING_PASSWORDS = 100;

/** Limits how fast passwords can be tried: from one address, on one account, and on this node. */
export class PasswordAttempts {
  readonly #byClient: LoginRateLimit;
  readonly #byAccount: LoginRateLimit;
  readonly #queue = pLimit(HASHES_AT_ONCE);

  constructor(counts: WrongTries) {
    this.#byClient = new LoginRateLimit(counts, 'passwords', 'address');
    this.#byAccount = new LoginRateLimit(counts, 'passwords', 'account');
  }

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
