import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Actor } from '../../src/lib/protocol/access.js';
import type { Comment, CommentEdit, CommentInput, Reaction, Visit } from '../../src/lib/protocol/review.js';
import { Channel } from '../util/channel.js';
import { AppError, found } from '../util/errors.js';
import type { RunReader } from '../replay/run-reader.js';
import type { CommentContent, CommentStore } from '../store/review-store.js';
import { resolveAnchor } from './anchors.js';
import { resolveMentions } from './mentions.js';
import type { AccessControl } from '../access/access-control.js';

export const MAX_COMMENTS_PER_RUN = 2000;

/** A comment is always looked up within its run, because the guard checked access to that run only. */
export interface CommentKey {
  runId: string;
  commentId: string;
}

const without = (people: Actor[], others: Actor[]) =>
  people.filter(({ id }) => !others.some((other) => other.id === id));

export interface CommentsDeps {
  store: CommentStore;
  runs: RunReader;
  accessControl: AccessControl;
}

export interface CommentChange {
  runId: string;
  /** The comments that were added, changed or deleted. Absent if any of the run's may have changed. */
  commentIds?: string[];
}

/** Whom a comment is addressed to. Its author is in neither list, and nobody is in both. */
export interface WrittenComment {
  runId: string;
  comment: Comment;
  /** After an edit, only those whom it did not mention before. */
  mentioned: Actor[];
  /** Those who wrote earlier in the thread. */
  repliedTo: Actor[];
}

/** What the run document needs in order to show a run's comments. */
export type CommentFeed = Pick<Comments, 'changes' | 'list' | 'find'>;

export class Comments {
  /** Fires after each commit. */
  readonly changes = new Channel<CommentChange>();
  /** Fires once for each new comment, and for an edit that mentions someone new. */
  readonly written = new Channel<WrittenComment>();
  /** Fires when a comment gains or loses labels. The store keeps those as scores too. */
  readonly relabelled = new Channel<void>();
  /** Fires when someone has read a run's comments. */
  readonly visits = new Channel<{ runId: string; personId: string }>();
  readonly #deps: CommentsDeps;

  constructor(deps: CommentsDeps) {
    this.#deps = deps;
  }

  /** Oldest first. */
  list(runId: string): Promise<Comment[]> {
    return this.#deps.store.list(runId);
  }

  find({ runId, commentId }: CommentKey): Promise<Comment | null> {
    return this.#deps.store.get(runId, commentId);
  }

  async add(runId: string, author: Actor, input: CommentInput): Promise<Comment> {
    const run = found(await this.#deps.runs.get(runId), `run ${runId}`);
    const content = await this.#content(runId, { labels: [], ...input });
    const thread = input.parentId ? await this.#threadOf({ runId, commentId: input.parentId }) : null;
    const { turn, arm, attempt, toolCall, range } = thread ?? resolveAnchor(run, input);
    const id = randomUUID();
    const commentId = await this.#deps.store.add(
      {
        ...content,
        id,
        runId,
        parentId: thread?.id ?? null,
        authorId: author.id,
        anchor: { turn, arm, attempt, toolCall, range },
        idempotencyKey: input.idempotencyKey ?? null,
        createdAt: new Date().toISOString(),
      },
      MAX_COMMENTS_PER_RUN,
    );
    if (!commentId)
      throw new AppError('conflict', `A run holds ${MAX_COMMENTS_PER_RUN} comments. Delete some first.`);
    if (commentId !== id) return this.#resent({ runId, commentId }, author, input);
    const comment = await this.#publishAndGet({ runId, commentId });
    if (comment.labels.length > 0) this.relabelled.publish();
    const authors = thread ? await this.#deps.store.authorsIn(thread.id) : [];
    const mentioned = without(comment.mentions, [author]);
    this.written.publish({ runId, comment, mentioned, repliedTo: without(authors, [author, ...mentioned]) });
    return comment;
  }

  async edit(key: CommentKey, editor: Actor, edit: CommentEdit): Promise<Comment> {
    const comment = await this.#getUndeleted(key);
    if (comment.author.id !== editor.id)
      throw new AppError('forbidden', 'Only its author may edit a comment.');
    const { body = comment.body, labels = comment.labels, mentionIds } = edit;
    const content = await this.#content(key.runId, { body, labels, mentionIds }, comment.mentions);
    await this.#deps.store.edit(comment.id, content, new Date().toISOString());
    const edited = await this.#publishAndGet(key);
    if (!isDeepStrictEqual(edited.labels, comment.labels)) this.relabelled.publish();
    const mentioned = without(edited.mentions, [editor, ...comment.mentions]);
    if (mentioned.length)
      this.written.publish({ runId: key.runId, comment: edited, mentioned, repliedTo: [] });
    return edited;
  }

  async remove(key: CommentKey, actor: Actor): Promise<void> {
    const comment = await this.#getUndeleted(key);
    if (comment.author.id !== actor.id && !(await this.#deps.accessControl.may(actor, 'moderate'))) {
      throw new AppError('forbidden', 'Only its author or an admin may delete a comment.');
    }
    await this.#deps.store.remove(comment.id);
    if (comment.labels.length > 0) this.relabelled.publish();
    // A deleted comment that was kept for its replies goes with the last of them.
    const commentIds = comment.parentId ? [comment.id, comment.parentId] : [comment.id];
    this.changes.publish({ runId: key.runId, commentIds });
  }

  /** Resolves or reopens the whole thread that a comment is in. */
  async resolve(key: CommentKey, actor: Actor, resolved: boolean): Promise<Comment> {
    const thread = await this.#threadOf(key);
    if (resolved === (thread.resolvedAt !== null)) return thread;
    await this.#deps.store.resolve(
      thread.id,
      resolved ? { by: actor.id, at: new Date().toISOString() } : null,
    );
    return this.#publishAndGet({ ...key, commentId: thread.id });
  }

  async react(key: CommentKey, actor: Actor, emoji: Reaction, on: boolean): Promise<Comment> {
    await this.#deps.store.react((await this.#getUndeleted(key)).id, actor.id, emoji, on);
    return this.#publishAndGet(key);
  }

  async lastVisit(runId: string, reader: Actor): Promise<Visit> {
    return { seenAt: await this.#deps.store.seenAt(runId, reader.id) };
  }

  async markSeen(runId: string, reader: Actor): Promise<Visit> {
    // A key acts as its maker, but they have not seen what their program reads.
    if (!(await this.#deps.accessControl.may(reader, 'personal'))) return this.lastVisit(runId, reader);
    const seenAt = new Date().toISOString();
    await this.#deps.store.markSeen(runId, reader.id, seenAt);
    this.visits.publish({ runId, personId: reader.id });
    return { seenAt };
  }

  /** Comments show people's current names, so a rename changes every run whose comments name the person. */
  async announceRename(person: Actor): Promise<void> {
    for (const runId of await this.#deps.store.runsNaming(person.id)) this.changes.publish({ runId });
  }

  /** Call it once a guest's rows have been given to a member. Mentions are the one place that this leaves out. */
  async announceMerge(guestId: string, member: Actor): Promise<void> {
    for (const runId of await this.#deps.store.moveMentions(guestId, member)) this.changes.publish({ runId });
    await this.announceRename(member);
  }

  /** The sender never heard that this comment arrived, and may have gone on writing before sending it again. */
  async #resent(
    key: CommentKey,
    author: Actor,
    { body, labels = [], mentionIds }: CommentInput,
  ): Promise<Comment> {
    const comment = await this.#get(key);
    const isSame = comment.body === body && isDeepStrictEqual(comment.labels, [...new Set(labels)]);
    return isSame || comment.deleted ? comment : this.edit(key, author, { body, labels, mentionIds });
  }

  async #content(
    runId: string,
    { body, labels, mentionIds = [] }: { body: string; labels: string[]; mentionIds?: string[] },
    earlier: Actor[] = [],
  ): Promise<CommentContent> {
    if (body === '' && labels.length === 0)
      throw new AppError('invalid', 'body: Write something, or add a label.');
    const people = body.includes('@') ? await this.#deps.accessControl.peopleIn(runId) : [];
    const mentions = resolveMentions(body, { people, earlier, chosenIds: mentionIds });
    return { body, labels: [...new Set(labels)], mentions };
  }

  async #get({ runId, commentId }: CommentKey): Promise<Comment> {
    return found(await this.#deps.store.get(runId, commentId), `comment ${commentId} in this run`);
  }

  async #getUndeleted(key: CommentKey): Promise<Comment> {
    const comment = await this.#get(key);
    if (comment.deleted) throw new AppError('not_found', 'This comment was deleted.');
    return comment;
  }

  async #threadOf(key: CommentKey): Promise<Comment> {
    const comment = await this.#get(key);
    return comment.parentId ? this.#get({ ...key, commentId: comment.parentId }) : comment;
  }

  #publishAndGet(key: CommentKey): Promise<Comment> {
    this.changes.publish({ runId: key.runId, commentIds: [key.commentId] });
    return this.#get(key);
  }
}
