import type { Thread } from '$lib/domain/comment-threads.js';

/** A thread whose fields are replaced in place, so that a change to it touches no list that it is in. */
export class LiveThread implements Thread {
  root: Thread['root'];
  replies = $state.raw<Thread['replies']>([]);
  /** How many of its comments are not deleted, are new to this person, and are by or to them. */
  counts = $state.raw({ written: 0, new: 0, mine: 0 });
  /** Threads are listed by turn, and then in the order in which they came. */
  readonly rank: [turn: number, arrival: number];

  constructor(root: Thread['root'], arrival: number) {
    this.root = $state.raw(root);
    this.rank = [root.turn, arrival];
  }
}

export const byRank = ({ rank: a }: LiveThread, { rank: b }: LiveThread): number =>
  a[0] - b[0] || a[1] - b[1];

/** Threads in order. Adding or removing one finds its place by binary search. */
export class ThreadList {
  readonly #threads: LiveThread[] = [];
  /** Replaced at each change, which is what tells readers. The array is never copied or proxied. */
  #current = $state.raw({ threads: this.#threads });

  get size(): number {
    return this.#current.threads.length;
  }

  slice(count?: number): LiveThread[] {
    return this.#current.threads.slice(0, count);
  }

  has(thread: LiveThread): boolean {
    return this.#current.threads[this.#placeOf(thread)] === thread;
  }

  /** The thread after this one, going round at the end. */
  after(thread: LiveThread | undefined): LiveThread | undefined {
    return this.#threads[thread && this.has(thread) ? (this.#placeOf(thread) + 1) % this.size : 0];
  }

  include(thread: LiveThread, isIncluded: boolean): void {
    if (isIncluded === this.has(thread)) return;
    if (isIncluded) this.#threads.splice(this.#placeOf(thread), 0, thread);
    else this.#threads.splice(this.#placeOf(thread), 1);
    this.#current = { threads: this.#threads };
  }

  #placeOf(thread: LiveThread): number {
    let [low, high] = [0, this.#threads.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (byRank(this.#threads[middle]!, thread) < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
