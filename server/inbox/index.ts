import { randomUUID } from 'node:crypto';
import type { Actor, RunAccess } from '../../src/lib/protocol/access.js';
import type { Page } from '../../src/lib/protocol/common.js';
import type { InboxPage, Joined, JoinedPlace } from '../../src/lib/protocol/inbox.js';
import type { Notice } from '../../src/lib/protocol/notices.js';
import type { AccessControl } from '../access/access-control.js';
import type { Comments, WrittenComment } from '../review/comments.js';
import type { InboxStore, ItemFilter, PlaceTitle } from '../store/inbox-store.js';
import type { Channel } from '../util/channel.js';
import { log } from '../util/log.js';

export interface InboxDeps {
  store: InboxStore;
  accessControl: AccessControl;
  notices: Channel<Notice>;
  comments: Pick<Comments, 'written' | 'visits'>;
}

export interface Assignment {
  experimentId: string;
  personId: string;
  by: Actor;
  /** How many turns the person has now. 0 withdraws the assignment. */
  count: number;
}

const logFailure = (err: unknown) => log.error({ err }, 'could not update an inbox');

function joinedPlace({ id, title, createdAt }: PlaceTitle, access: RunAccess | null): JoinedPlace[] {
  if (!access) return [];
  return [{ id, title: access.permissions.includes('watch') ? title : null, role: access.role, createdAt }];
}

/**
 * What waits for each person: mentions, replies, assigned reviews, and the places that their links open.
 * Access is checked when it is read, so an item is hidden for as long as its reader may not open it.
 */
export class Inbox {
  readonly #deps: InboxDeps;

  constructor(deps: InboxDeps) {
    this.#deps = deps;
    deps.comments.written.subscribe((written) => void this.#commentWritten(written).catch(logFailure));
    // Whoever has read a run's comments there need not be told of them again.
    deps.comments.visits.subscribe(
      ({ runId, personId }) => void this.markRead(personId, { runId }).catch(logFailure),
    );
  }

  async assigned({ experimentId, personId, by, count }: Assignment): Promise<void> {
    await this.#deps.store.setAssignment({
      id: randomUUID(),
      personId,
      fromId: by.id,
      experimentId,
      count,
      createdAt: new Date().toISOString(),
    });
    this.#notify(personId);
  }

  async list(reader: Actor, page: Page): Promise<InboxPage> {
    const { store, accessControl } = this.#deps;
    const permissions = await accessControl.permissionsOf(reader);
    const places = (await store.counts(reader.id)).filter(({ kind, id }) =>
      kind === 'run' ? permissions.allows('watch', id) : permissions.allowsInExperiment('open', id),
    );
    const items = await store.list(
      reader.id,
      places.map(({ id }) => id),
      page,
    );
    return {
      items: items.map((item) =>
        item.kind === 'assignment' && !permissions.allowsInExperiment('watch', item.experimentId)
          ? { ...item, title: null }
          : item,
      ),
      total: places.reduce((sum, { total }) => sum + total, 0),
      unread: places.reduce((sum, { unread }) => sum + unread, 0),
    };
  }

  async markRead(personId: string, which: ItemFilter): Promise<void> {
    if (await this.#deps.store.markRead(personId, which)) this.#notify(personId);
  }

  async joined(reader: Actor): Promise<Joined> {
    const { store, accessControl } = this.#deps;
    const permissions = await accessControl.permissionsOf(reader);
    const experimentIds = permissions.linkedExperiments('open');
    const experiments = await store.experimentTitles(experimentIds);
    const runs = await store.runTitles(permissions.linkedRuns('open'));
    return {
      experiments: experiments.flatMap((place) => joinedPlace(place, permissions.inExperiment(place.id))),
      runs: runs
        .filter(({ experimentId }) => experimentId === null || !experimentIds.includes(experimentId))
        .flatMap((place) => joinedPlace(place, permissions.inRun(place.id))),
    };
  }

  async #commentWritten({ runId, comment, mentioned, repliedTo }: WrittenComment): Promise<void> {
    const kinds = new Map([
      ...repliedTo.map(({ id }) => [id, 'reply'] as const),
      ...mentioned.map(({ id }) => [id, 'mention'] as const),
    ]);
    if (kinds.size === 0) return;
    const about = {
      runId,
      commentId: comment.id,
      fromId: comment.author.id,
      createdAt: new Date().toISOString(),
    };
    await this.#deps.store.addForComment(
      [...kinds].map(([personId, kind]) => ({ ...about, id: randomUUID(), personId, kind })),
    );
    for (const personId of kinds.keys()) this.#notify(personId);
  }

  #notify(personId: string): void {
    this.#deps.notices.publish({ topic: 'inbox', personId });
  }
}
