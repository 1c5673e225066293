import { HOUR_MS } from '../../src/lib/domain/clock.js';
import type { Actor } from '../../src/lib/protocol/access.js';
import { RESET_HOURS } from '../../src/lib/protocol/member-rules.js';
import type { Member, SignupInput } from '../../src/lib/protocol/members.js';
import type { MemberStore } from '../store/member-store.js';
import { AppError } from '../util/errors.js';
import { hashToken, newToken } from '../util/tokens.js';
import type { AccessControl } from './access-control.js';
import { credentialOf } from './caller.js';
import type { Invites } from './invites.js';
import type { Members } from './members.js';
import { checkPassword, hashPassword } from './passwords.js';

const resetGone = () =>
  new AppError(
    'unauthenticated',
    'This reset link has been used or has expired. Ask an admin for a new one.',
  );

export interface PasswordAccountsDeps {
  store: MemberStore;
  accessControl: AccessControl;
  members: Members;
  invites: Invites;
}

/** Signing up and logging in with a password, and changing or resetting one. */
export class PasswordAccounts {
  readonly #deps: PasswordAccountsDeps;

  constructor(deps: PasswordAccountsDeps) {
    this.#deps = deps;
  }

  async signUp({ token, name, email, password }: SignupInput, visitor: Actor | null): Promise<Actor> {
    const { id: inviteId, role } = await this.#deps.invites.pending(token);
    const passwordHash = await hashPassword(password);
    return this.#deps.members.add({ name, email, role, passwordHash, inviteId }, visitor);
  }

  async verify(email: string, password: string): Promise<Actor> {
    const { accounts } = this.#deps.store;
    const hash = (await accounts.find({ email }))?.passwordHash;
    const matches = await checkPassword(password, hash);
    // Read again, because the password may have been reset, or the member removed, during the check.
    const account = await accounts.find({ email });
    if (matches && account?.role && account.passwordHash === hash) return account.person;
    throw new AppError('unauthenticated', 'The email address or the password is wrong.');
  }

  /** Ends the member's other logins. */
  async change(caller: Actor, current: string, password: string): Promise<void> {
    const hash = (await this.#deps.store.accounts.find({ id: caller.id }))?.passwordHash;
    if (!hash) throw new AppError('conflict', 'You log in without a password, so there is none to change.');
    if (!(await checkPassword(current, hash)))
      throw new AppError('unauthenticated', 'The current password is wrong.');
    const credential = credentialOf(caller);
    await this.#set(
      caller.id,
      await hashPassword(password),
      credential?.type === 'login' ? credential.id : undefined,
    );
  }

  async createReset(admin: Actor, memberId: string): Promise<{ token: string; expiresAt: string }> {
    const { id: personId } = await this.#deps.members.get(memberId);
    const token = newToken();
    const expiresAt = new Date(Date.now() + RESET_HOURS * HOUR_MS).toISOString();
    await this.#deps.store.invites.addReset({ personId, createdBy: admin.id, expiresAt }, hashToken(token));
    return { token, expiresAt };
  }

  /** Whose password a reset link is for. */
  async resetTarget(token: string): Promise<Member> {
    const personId = await this.#deps.store.invites.resetFor(hashToken(token), new Date().toISOString());
    if (!personId) throw resetGone();
    return this.#deps.members.get(personId);
  }

  /** Ends all of the member's logins. */
  async reset(token: string, password: string): Promise<Actor> {
    const { id, name } = await this.resetTarget(token);
    const passwordHash = await hashPassword(password);
    if (!(await this.#deps.store.invites.useReset(hashToken(token)))) throw resetGone();
    await this.#set(id, passwordHash);
    return { kind: 'member', id, name };
  }

  async #set(personId: string, passwordHash: string, keepLoginId?: string): Promise<void> {
    await this.#deps.store.accounts.setPassword(personId, passwordHash, keepLoginId);
    this.#deps.accessControl.personChanges.publish(personId);
  }
}
