import { randomUUID } from 'node:crypto';
import { PERSON_COLORS, personColor } from '../../src/lib/domain/person-color.js';
import type { Actor, MemberRole } from '../../src/lib/protocol/access.js';
import type { Member } from '../../src/lib/protocol/members.js';
import type { Account, MemberStore } from '../store/member-store.js';
import { AppError, found } from '../util/errors.js';
import type { AccessControl } from './access-control.js';
import { isGuest } from './caller.js';
import { inviteGone } from './invites.js';
import type { Links } from './links.js';

export interface MembersDeps {
  store: MemberStore;
  accessControl: AccessControl;
  links: Links;
}

export interface NewMember extends Partial<Pick<Account, 'passwordHash' | 'oidcSubject'>> {
  name: string;
  email: string;
  role: MemberRole;
  inviteId?: string;
}

export type Transfer = (guestId: string, member: Actor) => Promise<void>;

/** Who belongs to the workspace, and in which role. */
export class Members {
  readonly #deps: MembersDeps;
  readonly #transfers: Transfer[] = [];

  constructor(deps: MembersDeps) {
    this.#deps = deps;
  }

  list(): Promise<Member[]> {
    return this.#deps.store.accounts.list();
  }

  async get(id: string): Promise<Member> {
    return found(
      (await this.list()).find((member) => member.id === id),
      `member ${id}`,
    );
  }

  /** `visitor` is whoever the request came from. A guest keeps their id, and so all that they wrote and voted. */
  async add({ name, inviteId, ...details }: NewMember, visitor: Actor | null): Promise<Actor> {
    const { store, accessControl, links } = this.#deps;
    const person: Actor = { kind: 'member', id: isGuest(visitor) ? visitor.id : await this.#newId(), name };
    const account = { person, passwordHash: null, oidcSubject: null, ...details };
    const outcome = await links.announcing(person.id, () =>
      store.accounts.add(account, new Date().toISOString(), inviteId),
    );
    if (outcome === 'invite_gone') throw inviteGone();
    if (outcome === 'taken')
      throw new AppError('conflict', `${details.email} already has an account. Log in instead.`);
    accessControl.renames.publish(person);
    accessControl.personChanges.publish(person.id);
    return person;
  }

  /** For a service that keeps people's ids outside foreign keys, such as in JSON or in memory. */
  onAdoption(transfer: Transfer): void {
    this.#transfers.push(transfer);
  }

  /** If the visitor is a guest, gives what they wrote, voted and joined to the member that they have logged in as. */
  async adoptGuest(member: Actor, visitor: Actor | null): Promise<void> {
    if (!isGuest(visitor) || visitor.id === member.id) return;
    const { store, accessControl, links } = this.#deps;
    await links.announcing(visitor.id, () => store.accounts.merge(visitor.id, member.id));
    for (const transfer of this.#transfers) await transfer(visitor.id, member);
    accessControl.renames.publish(member);
    for (const { id } of [visitor, member]) accessControl.personChanges.publish(id);
  }

  async setRole(id: string, role: MemberRole): Promise<Member> {
    const member = await this.get(id);
    await this.#deps.store.accounts.setRole(id, role);
    await this.#applyChange(id);
    return { ...member, role };
  }

  async remove(id: string): Promise<Member> {
    const member = await this.get(id);
    await this.#remove(id);
    await this.#applyChange(id);
    return member;
  }

  /** Takes a guest out of everything that they have joined. */
  async removeGuest(id: string): Promise<Actor> {
    const { store, accessControl } = this.#deps;
    const isOne = (await store.accounts.roleOf(id)) === 'guest';
    const guest = found(isOne ? await store.accounts.person(id) : null, `guest ${id}`);
    await this.#remove(id);
    accessControl.personChanges.publish(id);
    return guest;
  }

  #remove(id: string): Promise<void> {
    const { store, links } = this.#deps;
    return links.announcing(id, () => store.accounts.remove(id));
  }

  /** Someone who kept a link or an invitation of their own could come back through it, so those end with the right to make them. */
  async #applyChange(id: string): Promise<void> {
    const { store, accessControl, links } = this.#deps;
    accessControl.personChanges.publish(id);
    const permissions = await accessControl.permissionsOf(
      found(await store.accounts.person(id), `member ${id}`),
    );
    if (!permissions.allows('manage')) await store.invites.deleteMadeBy(id);
    if (!permissions.allows('share')) await links.revokeMadeBy(id);
  }

  /** A person's colour is derived from their id, so this picks an id whose colour no colleague has yet. */
  async #newId(): Promise<string> {
    const taken = new Set(
      (await this.#deps.accessControl.workspacePeople()).map(({ id }) => personColor(id)),
    );
    let id = randomUUID();
    while (taken.size < PERSON_COLORS.length && taken.has(personColor(id))) id = randomUUID();
    return id;
  }
}
