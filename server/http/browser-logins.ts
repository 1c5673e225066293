import type { Request, Response } from 'express';
import type { Actor } from '../../src/lib/protocol/access.js';
import type { LoginResult } from '../../src/lib/protocol/members.js';
import type { Access } from '../access/index.js';
import { LoginRateLimit } from '../access/login-rate-limit.js';
import { PasswordAttempts } from '../access/password-attempts.js';

export interface Exchange {
  request: Request;
  response: Response;
}

/** What every way of logging in shares: the limits on guessing, and the cookie. */
export class BrowserLogins {
  readonly #access: Access;
  readonly #tokens: LoginRateLimit;
  readonly #passwords: PasswordAttempts;

  constructor(access: Access) {
    this.#access = access;
    this.#tokens = new LoginRateLimit(access.wrongTries, 'tokens', 'address');
    this.#passwords = new PasswordAttempts(access.wrongTries);
  }

  tryToken<T>(request: Request, attempt: () => Promise<T>): Promise<T> {
    return this.#tokens.attempt(this.#access.authenticator.clientAddress(request), attempt);
  }

  tryPassword<T>(request: Request, account: string, attempt: () => Promise<T>): Promise<T> {
    return this.#passwords.attempt(this.#access.authenticator.clientAddress(request), account, attempt);
  }

  /** Who sent a request, even if they are a guest whose links have all lapsed. */
  async visitor(request: Request): Promise<Actor | null> {
    const token = this.#access.authenticator.tokenOf(request);
    return token ? this.#access.accessControl.holderOf(token) : null;
  }

  async cookieHolder(request: Request): Promise<Actor | null> {
    const token = this.#access.authenticator.cookieOf(request);
    return token ? this.#access.accessControl.holderOf(token) : null;
  }

  /** Starts a login and puts it in the cookie. */
  async logIn(person: Actor, exchange: Exchange): Promise<LoginResult> {
    const login = await this.#access.logins.start(person);
    await this.setCookie(login.token, exchange);
    return login;
  }

  /** Also ends the login that the cookie held, since nobody could log out of it afterwards. */
  async setCookie(token: string | null, { request, response }: Exchange): Promise<void> {
    const { authenticator, logins } = this.#access;
    if (authenticator.cookieOf(request) !== token) await logins.end(await this.cookieHolder(request));
    response.append('Set-Cookie', authenticator.cookieFor(request, token));
  }
}
