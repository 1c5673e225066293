import { randomUUID } from 'node:crypto';
import { DAY_MS } from '../../src/lib/domain/clock.js';
import type { Actor } from '../../src/lib/protocol/access.js';
import { LOGIN_DAYS } from '../../src/lib/protocol/member-rules.js';
import type { LoginResult } from '../../src/lib/protocol/members.js';
import type { CredentialStore } from '../store/member-store.js';
import { log } from '../util/log.js';
import { hashToken, newToken } from '../util/tokens.js';
import type { AccessControl } from './access-control.js';
import { credentialOf } from './caller.js';

export const MAX_LOGINS_PER_PERSON = 100;
/** An expired login is refused at once. Its open sockets are closed within this time. */
export const EXPIRY_CHECK_MS = 30_000;

export interface LoginsDeps {
  store: CredentialStore;
  accessControl: AccessControl;
  owner(): Promise<Actor>;
  ownerToken(): string;
}

/** Starts and ends logins. A login is a random token that stands for one person in one browser or script. */
export class Logins {
  readonly #deps: LoginsDeps;
  readonly #timer = setInterval(() => {
    this.#endExpired().catch((err: unknown) => log.error({ err }, 'could not check for expired logins'));
  }, EXPIRY_CHECK_MS).unref();

  /** Changing the owner's token logs out every browser that used the old one. */
  static async open(deps: LoginsDeps): Promise<Logins> {
    await deps.store.deleteOwnerLoginsExcept(hashToken(deps.ownerToken()));
    // Those browsers may have sockets on other nodes.
    deps.accessControl.personChanges.publish((await deps.owner()).id);
    return new Logins(deps);
  }

  constructor(deps: LoginsDeps) {
    this.#deps = deps;
  }

  async start(person: Actor): Promise<LoginResult> {
    const { store, accessControl } = this.#deps;
    const token = newToken();
    const login = {
      id: randomUUID(),
      personId: person.id,
      name: null,
      scope: null,
      createdAt: new Date().toISOString(),
      expiresAt: new Date(Date.now() + LOGIN_DAYS * DAY_MS).toISOString(),
    };
    const credential = credentialOf(person);
    await store.add(
      login,
      hashToken(token),
      credential?.type === 'owner-token' ? credential.hash : undefined,
    );
    if (await store.trimLogins(person.id, MAX_LOGINS_PER_PERSON))
      accessControl.personChanges.publish(person.id);
    return { ...person, token };
  }

  /** Ends the login that the caller came with, and its sockets. Tokens and keys are not logins, and stay. */
  async end(caller: Actor | null): Promise<void> {
    const credential = caller && credentialOf(caller);
    if (!caller || credential?.type !== 'login') return;
    await this.#deps.store.delete(credential.id);
    this.#deps.accessControl.personChanges.publish(caller.id);
  }

  close(): void {
    clearInterval(this.#timer);
  }

  async #endExpired(): Promise<void> {
    const { store, accessControl } = this.#deps;
    for (const personId of await store.deleteExpired(new Date().toISOString()))
      accessControl.personChanges.publish(personId);
  }
}
