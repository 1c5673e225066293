import { randomUUID } from 'node:crypto';
import { DAY_MS } from '../../src/lib/domain/clock.js';
import type { Actor, MemberRole } from '../../src/lib/protocol/access.js';
import { INVITE_DAYS } from '../../src/lib/protocol/member-rules.js';
import type { Invite } from '../../src/lib/protocol/members.js';
import type { InviteStore } from '../store/member-store.js';
import { AppError } from '../util/errors.js';
import { hashToken, newToken } from '../util/tokens.js';

export const inviteGone = (): AppError =>
  new AppError(
    'unauthenticated',
    'This invitation has been used, has expired or was withdrawn. Ask an admin for a new one.',
  );

/** Invitations to become a member. Each is good for one person. */
export class Invites {
  readonly #store: InviteStore;

  constructor({ store }: { store: InviteStore }) {
    this.#store = store;
  }

  async create(createdBy: Actor, role: MemberRole): Promise<{ id: string; token: string }> {
    const [id, token] = [randomUUID(), newToken()];
    const createdAt = new Date().toISOString();
    const expiresAt = new Date(Date.now() + INVITE_DAYS * DAY_MS).toISOString();
    await this.#store.add({ id, role, createdBy, createdAt, expiresAt }, hashToken(token));
    return { id, token };
  }

  list(): Promise<Invite[]> {
    return this.#store.list(new Date().toISOString());
  }

  /** Throws unless the invitation can still be used. */
  async pending(token: string): Promise<Invite> {
    const invite = await this.#store.byToken(hashToken(token), new Date().toISOString());
    if (!invite) throw inviteGone();
    return invite;
  }

  async withdraw(id: string): Promise<void> {
    if (!(await this.#store.delete(id))) throw new AppError('not_found', `There is no invitation ${id}.`);
  }
}
