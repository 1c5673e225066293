import type { Actor } from '../../src/lib/protocol/access.js';
import type { AccessStore } from '../store/review-store.js';
import { Channel } from '../util/channel.js';
import { hashToken, sameToken } from '../util/tokens.js';
import { linkStatus } from './link-expiry.js';
import { Permissions, type Permission } from './permissions.js';

export interface AccessChange {
  runId?: string;
  /** Set in place of `runId` when the change concerns an experiment and all its runs. */
  experimentId?: string;
  /** Set when only this person's permissions changed, so that each arrival does not recheck everyone else. */
  personId?: string;
}

export interface AccessControlDeps {
  store: AccessStore;
  /** The source session of a run and those of its arms, or null if there is no such run. */
  runs: { sessionIds(runId: string): Promise<string[] | null> };
  ownerToken: string;
}

/**
 * Says who holds a token and what they may do, for HTTP, Yjs and Socket.IO alike.
 * Nothing is cached, so a revocation takes effect at once.
 */
export class AccessControl {
  /**
   * Access to a run changed, so its open sockets must be checked again: someone joined, a link was
   * revoked or expired, the votes were revealed, or the run was deleted.
   */
  readonly changes = new Channel<AccessChange>();
  /** Someone changed their display name. */
  readonly renames = new Channel<Actor>();
  readonly #deps: AccessControlDeps;

  constructor(deps: AccessControlDeps) {
    this.#deps = deps;
  }

  /** Whose token this is, even if all their links have lapsed, so that a new link keeps their identity. */
  holderOf(token: string): Promise<Actor | null> {
    const { store, ownerToken } = this.#deps;
    return sameToken(token, ownerToken) ? store.owner() : store.guestByToken(hashToken(token));
  }

  /** Null for an unknown token, and for a guest who has no active link left. */
  async identify(token: string): Promise<Actor | null> {
    const person = await this.holderOf(token);
    return person && (await this.permissionsOf(person)).opensAnyRun ? person : null;
  }

  async permissionsOf(actor: Actor): Promise<Permissions> {
    const active = (await this.#linksOf(actor)).filter((link) => linkStatus(link) === 'active');
    return new Permissions(actor, active);
  }

  async may(actor: Actor, permission: Permission, runId?: string): Promise<boolean> {
    return (await this.permissionsOf(actor)).allows(permission, runId);
  }

  /** The source sessions and the arms' sessions of some runs. */
  async sessionsOf(runIds: string[]): Promise<string[]> {
    const sessions = await Promise.all(runIds.map((runId) => this.#deps.runs.sessionIds(runId)));
    return [...new Set(sessions.flatMap((ids) => ids ?? []))];
  }

  /** Whether a person has never been able to see which arm is which. Revoked and expired links count too. */
  async isBlind(actor: Actor, runId: string): Promise<boolean> {
    const everHeld = (await this.#linksOf(actor)).map((link) => ({ ...link, revealed: false }));
    return !new Permissions(actor, everHeld).allows('watch', runId);
  }

  /** The owner, and every guest with an active link to the run. */
  async peopleIn(runId: string): Promise<Actor[]> {
    const { store } = this.#deps;
    const links = (await store.links(runId)).filter((link) => linkStatus(link) === 'active').reverse();
    const guests = links.flatMap((link) => link.people).map(({ joinedAt, ...person }) => person);
    return [await store.owner(), ...new Map(guests.map((guest) => [guest.id, guest])).values()];
  }

  async rename(actor: Actor, name: string): Promise<Actor> {
    await this.#deps.store.rename(actor.id, name);
    const renamed = { ...actor, name };
    this.renames.publish(renamed);
    return renamed;
  }

  /** Only guests join through links. */
  async #linksOf(actor: Actor) {
    return actor.kind === 'guest' ? this.#deps.store.grants(actor.id) : [];
  }
}
