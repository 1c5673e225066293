import type { OpenRun } from '$lib/run/open-run.svelte.js';
import { locateRange } from './comment-anchors.js';
import type { CommentIndex } from './comment-index.svelte.js';
import type { LiveThread } from './thread-list.svelte.js';

/** The turns whose text a change to the page may have replaced. Counts and other labels on buttons are never quoted. */
function turnsChangedBy({ target, addedNodes }: MutationRecord): number[] {
  const parent = target instanceof Element ? target : target.parentElement;
  if (parent?.closest('button')) return [];
  const around = parent?.closest('[data-anchor]');
  const elements = around ? [around] : [...addedNodes].filter((node) => node instanceof Element);
  return elements
    .flatMap((element) =>
      element.matches('[data-anchor]') ? [element] : [...element.querySelectorAll('[data-anchor]')],
    )
    .map((element) => Number.parseInt(element.getAttribute('data-anchor') ?? ''))
    .filter(Number.isInteger);
}

/**
 * Highlights the text that open threads quote. Highlights are ranges and follow the layout, so a quote is looked for
 * again only when its thread or its turn's text changes.
 */
export class QuoteMarks {
  readonly #openRun: OpenRun;
  readonly #index: CommentIndex;
  readonly #ranges = new Map<LiveThread, Range>();
  readonly #highlight = CSS.highlights && new Highlight();
  readonly #staleThreads = new Set<LiveThread>();
  readonly #staleTurns = new Set<number>();
  #frame = 0;

  constructor(openRun: OpenRun, index: CommentIndex) {
    this.#openRun = openRun;
    this.#index = index;
  }

  /** Returns a function that stops. `onTextChanged` is called after turns were drawn again. */
  watch(scroller: HTMLElement, onTextChanged: () => void): () => void {
    const schedule = () =>
      (this.#frame ||= requestAnimationFrame(() => {
        if (this.#staleTurns.size > 0) onTextChanged();
        this.#paint();
      }));
    const markStale = (thread: LiveThread) => {
      if (thread.root.range) this.#staleThreads.add(thread);
      schedule();
    };
    const changes = new MutationObserver((records) => {
      for (const turn of records.flatMap(turnsChangedBy)) this.#staleTurns.add(turn);
      schedule();
    });
    changes.observe(scroller, { childList: true, characterData: true, subtree: true });
    const unsubscribe = this.#index.subscribe(markStale);
    this.#index.quoting().forEach(markStale);
    CSS.highlights?.set('comment', this.#highlight);
    return () => {
      changes.disconnect();
      unsubscribe();
      cancelAnimationFrame(this.#frame);
      this.#frame = 0;
      CSS.highlights?.delete('comment');
    };
  }

  threadAt(x: number, y: number): LiveThread | undefined {
    const isUnder = (box: DOMRect) => x >= box.left && x <= box.right && y >= box.top && y <= box.bottom;
    return [...this.#ranges].findLast(([, range]) => [...range.getClientRects()].some(isUnder))?.[0];
  }

  #paint(): void {
    this.#frame = 0;
    const inStaleTurns = [...this.#staleTurns].flatMap((turn) => this.#index.quoting(turn));
    for (const thread of new Set([...this.#staleThreads, ...inStaleTurns])) {
      const old = this.#ranges.get(thread);
      if (old) this.#highlight?.delete(old);
      const range = this.#index.lists.open.has(thread) ? locateRange(this.#openRun, thread.root) : null;
      if (range) {
        this.#ranges.set(thread, range);
        this.#highlight?.add(range);
      } else this.#ranges.delete(thread);
    }
    this.#staleThreads.clear();
    this.#staleTurns.clear();
  }
}
