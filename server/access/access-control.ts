import type { Actor } from '../../src/lib/protocol/access.js';
import type { MemberStore } from '../store/member-store.js';
import type { AccessStore } from '../store/review-store.js';
import { Channel, type Unsubscribe } from '../util/channel.js';
import { hashToken, sameToken } from '../util/tokens.js';
import { credentialOf, withCredential } from './caller.js';
import { linkStatus } from './link-expiry.js';
import { Permissions, type Permission, type Standing } from './permissions.js';

export interface AccessChange {
  runId?: string;
  /** Set in place of `runId` when the change concerns an experiment and all its runs. */
  experimentId?: string;
  /** Set when only this person's permissions changed, so that each arrival does not recheck everyone else. */
  personId?: string;
  /** Set when all that changed is that this experiment has made the run. */
  addedTo?: string;
}

export interface AccessControlDeps {
  store: AccessStore;
  memberStore: MemberStore;
  /** The source session of a run and those of its arms, or null if there is no such run. */
  runs: { sessionIds(runId: string): Promise<string[] | null> };
  /** A node that starts with another token changes it for all. */
  ownerToken(): string;
}

const hasExpired = ({ expiresAt }: { expiresAt: string | null }) =>
  expiresAt !== null && Date.parse(expiresAt) <= Date.now();

/**
 * Says who holds a token and what they may do, for HTTP, Yjs and Socket.IO alike.
 * No role, login or link is cached, so a revocation takes effect at once.
 */
export class AccessControl {
  /**
   * Access to a run changed, so its open sockets must be checked again: someone joined, a link was
   * revoked or expired, the votes were revealed, or the run was deleted.
   */
  readonly changes = new Channel<AccessChange>();
  /** The id of a person whose sockets must be checked again: their role changed, or a login or key of theirs ended. */
  readonly personChanges = new Channel<string>();
  /** Someone changed their display name. */
  readonly renames = new Channel<Actor>();
  readonly #deps: AccessControlDeps;

  constructor(deps: AccessControlDeps) {
    this.#deps = deps;
  }

  /** Hears that a change of access on another node may have been missed. */
  onMissed(listener: () => void): Unsubscribe {
    const subscriptions = [this.changes, this.personChanges, this.renames].map((it) => it.onMissed(listener));
    return () => subscriptions.forEach((unsubscribe) => unsubscribe());
  }

  /** Whose token this is, even if all their links have lapsed, so that a new link keeps their identity. */
  async holderOf(token: string): Promise<Actor | null> {
    const { store, memberStore, ownerToken } = this.#deps;
    if (sameToken(token, ownerToken()))
      return withCredential(await store.owner(), { type: 'owner-token', hash: hashToken(token) });
    const guest = await store.guestByToken(hashToken(token));
    if (guest) return withCredential(guest, { type: 'guest-token' });

    const stored = await memberStore.credentials.byToken(hashToken(token));
    if (!stored || hasExpired(stored)) return null;
    const { id, name, personId } = stored;
    const person = await this.person(personId);
    return (
      person && withCredential(person, name === null ? { type: 'login', id } : { type: 'key', id, name })
    );
  }

  /** Null for an unknown token, and for a guest who has no active link left. */
  async identify(token: string): Promise<Actor | null> {
    const person = await this.holderOf(token);
    if (!person) return null;
    const permissions = await this.permissionsOn(person);
    return permissions.opensAnyRun || permissions.scope ? person : null;
  }

  /** For a caller, this is limited by what they came with. For a person read from the store, it is all that they may do. */
  permissionsOf(actor: Actor): Promise<Permissions> {
    return this.#read(actor);
  }

  /**
   * Like `permissionsOf`, but of a linked experiment's runs it knows only `runId`. So its cost does not grow with
   * the experiment.
   */
  permissionsOn(actor: Actor, runId?: string): Promise<Permissions> {
    return this.#read(actor, runId === undefined ? [] : [runId]);
  }

  async may(actor: Actor, permission: Permission, runId?: string): Promise<boolean> {
    return (await this.permissionsOn(actor, runId)).allows(permission, runId);
  }

  /** The source sessions and the arms' sessions of some runs. */
  async sessionsOf(runIds: string[]): Promise<string[]> {
    const sessions = await Promise.all(runIds.map((runId) => this.#deps.runs.sessionIds(runId)));
    return [...new Set(sessions.flatMap((ids) => ids ?? []))];
  }

  /**
   * Whether a person has never been able to see which arm is which. Revoked and expired links count too, and so do
   * reveals. An experiment's runs have the same arms, so seeing any of them counts.
   */
  async isBlind(actor: Actor, runId: string): Promise<boolean> {
    const { store } = this.#deps;
    const everHeld = new Permissions(await this.#standingOf(actor), await store.grants(actor.id, [runId]));
    if (everHeld.allows('watch', runId)) return false;
    const experimentId = await store.experimentOf(runId);
    if (experimentId === null) return true;
    const seen = await Promise.all(everHeld.linkedRuns('watch').map((id) => store.experimentOf(id)));
    return !seen.includes(experimentId);
  }

  person(personId: string): Promise<Actor | null> {
    return this.#deps.memberStore.accounts.person(personId);
  }

  /** The owner and the members. */
  async workspacePeople(): Promise<Actor[]> {
    const members = await this.#deps.memberStore.accounts.list();
    return [
      await this.#deps.store.owner(),
      ...members.map(({ id, name }): Actor => ({ kind: 'member', id, name })),
    ];
  }

  /** The owner, the members, and every guest with an active link to the run. */
  async peopleIn(runId: string): Promise<Actor[]> {
    const { store } = this.#deps;
    const links = (await store.links(runId)).filter((link) => linkStatus(link) === 'active').reverse();
    const guests = links.flatMap((link) => link.people).map(({ joinedAt, ...person }) => person);
    const people = [...(await this.workspacePeople()), ...guests];
    return [...new Map(people.map((person) => [person.id, person])).values()];
  }

  async rename(actor: Actor, name: string): Promise<Actor> {
    await this.#deps.store.rename(actor.id, name);
    const renamed = { ...actor, name };
    this.renames.publish(renamed);
    return renamed;
  }

  async #read(actor: Actor, runIds?: string[]): Promise<Permissions> {
    const grants = await this.#deps.store.grants(actor.id, runIds);
    const active = grants.filter((link) => linkStatus(link) === 'active');
    return new Permissions(await this.#standingOf(actor), active);
  }

  /** Reads the credential again, because a socket keeps its actor for as long as it is open. */
  async #standingOf(actor: Actor): Promise<Standing> {
    const { accounts, credentials } = this.#deps.memberStore;
    const role = await accounts.roleOf(actor.id);
    const credential = credentialOf(actor);
    if (credential?.type === 'guest-token' && role !== 'guest') return { role: null };
    if (credential?.type === 'owner-token' && credential.hash !== hashToken(this.#deps.ownerToken()))
      return { role: null };
    if (credential?.type !== 'login' && credential?.type !== 'key') return { role };
    const stored = await credentials.get(credential.id);
    return stored && !hasExpired(stored) ? { role, scope: stored.scope ?? undefined } : { role: null };
  }
}
