import { randomUUID } from 'node:crypto';
import type { Actor, JoinResult, Invitation, Link, LinkInput } from '../../src/lib/protocol/access.js';
import type { Notice } from '../../src/lib/protocol/notices.js';
import type { RunDetail } from '../../src/lib/protocol/run.js';
import { PERSON_COLORS, personColor } from '../../src/lib/domain/person-color.js';
import type { Channel } from '../util/channel.js';
import { AppError, found } from '../util/errors.js';
import { hashToken, newToken } from '../util/tokens.js';
import type { AccessStore, LinkTarget, StoredLink } from '../store/review-store.js';
import type { AccessChange, AccessControl } from './access-control.js';
import { linkStatus, type ExpiryWatch } from './link-expiry.js';

export const MAX_PEOPLE_PER_LINK = 1000;

export interface LinksDeps {
  store: AccessStore;
  runs: { get(runId: string): Promise<Pick<RunDetail, 'kind'> | null> };
  notices: Channel<Notice>;
  accessControl: AccessControl;
  expiry: ExpiryWatch;
}

export const changeOf = (target: LinkTarget): AccessChange =>
  target.runId === null ? { experimentId: target.experimentId } : { runId: target.runId };

/** Makes and revokes links to a run or an experiment, and lets people in through them. */
export class Links {
  readonly #deps: LinksDeps;

  constructor(deps: LinksDeps) {
    this.#deps = deps;
  }

  async create(runId: string, input: LinkInput, by: Actor): Promise<{ id: string; token: string }> {
    const run = found(await this.#deps.runs.get(runId), `run ${runId}`);
    if (input.role === 'blind' && run.kind === 'review') {
      throw new AppError('invalid', 'This room has no arms to vote on, so a blind link would show nothing.');
    }
    const made = await this.#add({ runId, experimentId: null }, input, by);
    this.#deps.notices.publish({ topic: 'links', runId });
    return made;
  }

  /** The caller has checked that the experiment exists. */
  async createForExperiment(
    experimentId: string,
    input: LinkInput,
    by: Actor,
  ): Promise<{ id: string; token: string }> {
    const made = await this.#add({ runId: null, experimentId }, input, by);
    this.#deps.notices.publish({ topic: 'experiment-links', id: experimentId });
    return made;
  }

  /** The links that were made to this run or experiment. */
  async list(targetId: string): Promise<Link[]> {
    const { store } = this.#deps;
    const own = (await store.links(targetId)).filter(
      (link) => (link.runId ?? link.experimentId) === targetId,
    );
    return Promise.all(
      own.map(async (link) => {
        const { id, role, createdAt, expiresAt, people } = link;
        const createdBy = await store.linkMaker(id);
        return { id, role, status: linkStatus(link), createdAt, createdBy, expiresAt, people };
      }),
    );
  }

  async revoke(linkId: string): Promise<void> {
    const link = found(await this.#deps.store.revokeLink(linkId, new Date().toISOString()), `link ${linkId}`);
    this.#deps.accessControl.changes.publish(changeOf(link));
  }

  async revokeMadeBy(personId: string): Promise<void> {
    const ended = await this.#deps.store.revokeLinksMadeBy(personId, new Date().toISOString());
    for (const link of ended) this.#deps.accessControl.changes.publish(changeOf(link));
  }

  /** Extends the open sockets of everyone with a link to an experiment to a run that it has just made. */
  async runAdded(runId: string, addedTo: string): Promise<void> {
    const links = (await this.#deps.store.links(runId)).filter((link) => linkStatus(link) === 'active');
    for (const personId of new Set(links.flatMap(({ people }) => people.map(({ id }) => id)))) {
      this.#deps.accessControl.changes.publish({ runId, personId, addedTo });
    }
  }

  /** Makes a change to a person, and then has the lists of who joined through each of their links read again. */
  async announcing<T>(personId: string, change: () => Promise<T>): Promise<T> {
    const joined = await this.#deps.store.linksJoined(personId);
    const result = await change();
    for (const link of joined) this.#deps.accessControl.changes.publish({ ...changeOf(link), personId });
    return result;
  }

  /**
   * Describes a link without joining. `ownToken` is the token that the visitor is already logged in with, if
   * any.
   */
  async invitation(linkToken: string, ownToken: string | undefined): Promise<Invitation> {
    const { id, role, runId, experimentId, expiresAt } = await this.#activeLink(linkToken);
    const me = ownToken ? await this.#deps.accessControl.holderOf(ownToken) : null;
    const invitedBy = (await this.#deps.store.linkMaker(id)).name;
    return { role, runId, ...(experimentId && { experimentId }), expiresAt, me, invitedBy };
  }

  async join(linkToken: string, name: string | undefined, ownToken: string | undefined): Promise<JoinResult> {
    const link = await this.#activeLink(linkToken);
    const { id: linkId, role } = link;
    const target = { runId: link.runId, ...(link.experimentId && { experimentId: link.experimentId }) };
    const known = ownToken ? await this.#deps.accessControl.holderOf(ownToken) : null;
    const token = known && ownToken ? ownToken : newToken();
    const person =
      known ?? newGuest(name, await this.#deps.accessControl.peopleIn(link.runId ?? link.experimentId));
    const held = await this.#deps.accessControl.permissionsOf(person);
    if (held.scope)
      throw new AppError('forbidden', 'A link is for a person, and this request came with a key.');
    // A link adds nothing for someone who may already do everything in every run.
    if (held.allows('drive'))
      return { token, role: held.inRun(link.runId ?? link.experimentId)?.role ?? role, ...target };

    const admitted = await this.#deps.store.join({
      linkId,
      person,
      tokenHash: known ? undefined : hashToken(token),
      at: new Date().toISOString(),
      limit: MAX_PEOPLE_PER_LINK,
    });
    if (!admitted) {
      throw new AppError('conflict', `${MAX_PEOPLE_PER_LINK} people have used this link. Ask for a new one.`);
    }
    this.#deps.accessControl.changes.publish({ ...changeOf(link), personId: person.id });
    const permissions = await this.#deps.accessControl.permissionsOf(person);
    const access =
      link.runId === null ? permissions.inExperiment(link.experimentId) : permissions.inRun(link.runId);
    return { token, role: access?.role ?? role, ...target };
  }

  async #add(target: LinkTarget, input: LinkInput, by: Actor): Promise<{ id: string; token: string }> {
    const link: StoredLink = {
      ...target,
      id: randomUUID(),
      role: input.role,
      createdBy: by.id,
      createdAt: new Date().toISOString(),
      expiresAt: input.expiresAt == null ? null : new Date(input.expiresAt).toISOString(),
      revokedAt: null,
    };
    if (linkStatus(link) === 'expired')
      throw new AppError('invalid', `expiresAt: ${link.expiresAt} has passed.`);
    const token = newToken();
    await this.#deps.store.addLink(link, hashToken(token));
    await this.#deps.expiry.check();
    return { id: link.id, token };
  }

  async #activeLink(token: string): Promise<StoredLink> {
    const link = await this.#deps.store.linkByToken(hashToken(token));
    if (!link) {
      throw new AppError('unauthenticated', 'This link is not known here. Check that all of it was copied.');
    }
    const status = linkStatus(link);
    if (status === 'active') return link;
    const what = status === 'expired' ? 'has expired' : 'was revoked';
    throw new AppError('forbidden', `This link ${what}. Ask whoever sent it for a new one.`);
  }
}

/** A person's colour is derived from their id, so this picks an id whose colour nobody in the run has yet. */
function newGuest(name: string | undefined, others: Actor[]): Actor {
  if (!name) throw new AppError('invalid', 'name: Give a name, so that the others know who you are.');
  const taken = new Set(others.map(({ id }) => personColor(id)));
  let id = randomUUID();
  while (taken.size < PERSON_COLORS.length && taken.has(personColor(id))) id = randomUUID();
  return { kind: 'guest', id, name };
}
