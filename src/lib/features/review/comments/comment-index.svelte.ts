import { SvelteMap, SvelteSet } from 'svelte/reactivity';
import type { Comment } from '$lib/protocol/review.js';
import { containerAnchor } from './comment-anchors.js';
import { LiveThread, ThreadList } from './thread-list.svelte.js';

export type Filter = 'open' | 'new' | 'mine' | 'resolved';

/** The open threads on one row, cell or tool call, and the counts of their comments. */
class Place {
  readonly threads = new ThreadList();
  written = $state(0);
  new = $state(0);
}

interface Reader {
  isNew(comment: Comment): boolean;
  isMine(comment: Comment): boolean;
}

/**
 * A run's comments, arranged in every way that the page shows them. Each change updates only its own thread, so it
 * costs the same however many comments there are.
 */
export class CommentIndex {
  readonly lists: Record<Filter, ThreadList> = {
    open: new ThreadList(),
    new: new ThreadList(),
    mine: new ThreadList(),
    resolved: new ThreadList(),
  };
  /** Every label that has been used. */
  readonly labels = new SvelteSet<string>();
  /** What each person last wrote, by their id. */
  readonly latestBy = new SvelteMap<string, Comment>();

  readonly #comments = new SvelteMap<string, Comment>();
  readonly #threads = new SvelteMap<string, LiveThread>();
  readonly #places = new SvelteMap<string, Place>();
  readonly #quotesByTurn = new SvelteMap<number, ThreadList>();
  readonly #listeners = new SvelteSet<(thread: LiveThread) => void>();
  readonly #reader: Reader;
  #arrivals = 0;

  constructor(reader: Reader) {
    this.#reader = reader;
  }

  get(commentId: string): Comment | undefined {
    return this.#comments.get(commentId);
  }

  all(): Comment[] {
    return [...this.#comments.values()];
  }

  threadOf(commentId: string | null): LiveThread | undefined {
    const comment = commentId === null ? undefined : this.#comments.get(commentId);
    return comment && this.#threads.get(comment.parentId ?? comment.id);
  }

  at(anchor: string): Place | undefined {
    return this.#places.get(anchor);
  }

  /** The open threads that quote some text, in one turn or in all. */
  quoting(turn?: number): LiveThread[] {
    const lists = turn === undefined ? [...this.#quotesByTurn.values()] : [this.#quotesByTurn.get(turn)];
    return lists.flatMap((list) => list?.slice() ?? []);
  }

  /** Calls `listener` after each change to a thread, until the returned function is called. */
  subscribe(listener: (thread: LiveThread) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Adds a comment, or replaces the one with its id. A reply must come after the comment that it answers. */
  put(comment: Comment): void {
    const { id, parentId } = comment;
    const before = this.#comments.get(id);
    if (!parentId && !before) this.#threads.set(id, new LiveThread(comment, this.#arrivals++));
    const thread = this.#threads.get(parentId ?? id);
    if (!thread) return;
    this.#comments.set(id, comment);
    for (const label of comment.labels) this.labels.add(label);
    if (!before || this.latestBy.get(comment.author.id) === before)
      this.latestBy.set(comment.author.id, comment);
    this.#update(thread, before, comment, () => {
      if (!parentId) thread.root = comment;
      else if (before) thread.replies = thread.replies.with(thread.replies.indexOf(before), comment);
      else thread.replies = thread.replies.concat(comment);
    });
  }

  remove(commentId: string): void {
    const comment = this.#comments.get(commentId);
    const thread = this.threadOf(commentId);
    this.#comments.delete(commentId);
    if (!comment || !thread) return;
    if (this.latestBy.get(comment.author.id) === comment) this.latestBy.delete(comment.author.id);
    this.#update(thread, comment, undefined, () => {
      if (comment.parentId) thread.replies = thread.replies.toSpliced(thread.replies.indexOf(comment), 1);
      else this.#threads.delete(commentId);
    });
  }

  #update(
    thread: LiveThread,
    before: Comment | undefined,
    after: Comment | undefined,
    change: () => void,
  ): void {
    const anchor = containerAnchor(thread.root);
    if (!this.#places.has(anchor)) this.#places.set(anchor, new Place());
    const place = this.#places.get(anchor)!;
    const countInPlace = (sign: number) => {
      if (!place.threads.has(thread)) return;
      place.written += sign * thread.counts.written;
      place.new += sign * thread.counts.new;
    };
    const gain = (test: (comment: Comment) => boolean) =>
      Number(after !== undefined && test(after)) - Number(before !== undefined && test(before));

    countInPlace(-1);
    change();
    const { root, counts } = thread;
    thread.counts = {
      written: counts.written + gain(({ deleted }) => !deleted),
      new: counts.new + gain(this.#reader.isNew),
      mine: counts.mine + gain(this.#reader.isMine),
    };
    const exists = this.#threads.has(root.id);
    const isOpen = exists && !root.resolvedAt;
    place.threads.include(thread, isOpen);
    countInPlace(1);

    this.lists.open.include(thread, isOpen);
    this.lists.resolved.include(thread, exists && !isOpen);
    this.lists.new.include(thread, exists && thread.counts.new > 0);
    this.lists.mine.include(thread, exists && thread.counts.mine > 0);
    if (root.range) {
      if (!this.#quotesByTurn.has(root.turn)) this.#quotesByTurn.set(root.turn, new ThreadList());
      this.#quotesByTurn.get(root.turn)!.include(thread, isOpen);
    }
    for (const listener of this.#listeners) listener(thread);
  }
}
