import { anchors } from '$lib/run/anchors.js';
import type { OpenRun } from '$lib/run/open-run.svelte.js';
import type { ScrollPosition } from '$lib/protocol/presence.js';

/** The fraction of the remaining distance that a follower's page scrolls in each frame. */
const EASING = 0.3;
/** A page scrolls itself just after it opens. For this long, scrolling does not stop following. */
const SETTLING_MS = 800;
const AWAY_PX = 24;

type AnchoredPage = Pick<OpenRun, 'find'>;

const clampAbs = (limit: number, value: number) => Math.max(-limit, Math.min(limit, value));

/** Calls `changed` whenever the scroller or anything in it changes size. */
export function watchLayout(scroller: HTMLElement, changed: () => void): () => void {
  const sizes = new ResizeObserver(changed);
  const observeAll = () => [scroller, ...scroller.children].forEach((element) => sizes.observe(element));
  const children = new MutationObserver(observeAll);
  children.observe(scroller, { childList: true });
  observeAll();
  return () => {
    sizes.disconnect();
    children.disconnect();
  };
}

/** The part of the scroller below the sticky column headers, whose height differs between screens. */
function visibleFrame(page: AnchoredPage, scroller: HTMLElement): DOMRect {
  const { x, y, width, height } = scroller.getBoundingClientRect();
  const row = page.find(anchors.row(0));
  const covered = row ? parseFloat(getComputedStyle(row).scrollMarginTop) : 0;
  return new DOMRect(x, y + covered, width, height - covered);
}

/** The scroll position relative to the focused turn, so that the turn is visible in a window of any size. */
export function scrollPositionOf(openRun: OpenRun, scroller: HTMLElement): ScrollPosition | null {
  if (scroller.scrollTop === 0 && openRun.view.turn === 0) return null;
  const frame = visibleFrame(openRun, scroller);
  const boxOf = (turn: number) => openRun.find(anchors.row(turn))?.getBoundingClientRect();
  let turn = openRun.view.turn;
  while (turn > 0 && (boxOf(turn)?.top ?? 0) > frame.bottom) turn--;
  while (turn < openRun.run.script.length - 1 && (boxOf(turn)?.bottom ?? Infinity) < frame.top) turn++;
  const row = boxOf(turn);
  return row ? positionIn(anchors.row(turn), row, frame) : null;
}

/** Where an anchored element lies in the visible frame. */
export function positionIn(anchor: string, row: DOMRect, frame: DOMRect): ScrollPosition | null {
  if (!row.height || !frame.height) return null;
  const below = row.top - frame.top;
  return {
    anchor,
    y: clampAbs(10, Math.max(0, -below) / row.height),
    at: clampAbs(10, Math.max(0, below) / frame.height),
  };
}

/** Keeps the page at the presenter's scroll position until the user scrolls away. */
export class ScrollFollower {
  readonly #page: AnchoredPage;
  readonly #scroller: HTMLElement;
  readonly #listening = new AbortController();
  readonly #stopWatching: () => void;
  readonly #startedAt = performance.now();
  #position: ScrollPosition | null | undefined;
  #frame = 0;
  /** The scroll offset and layout after this class last scrolled. */
  #lastMove = { top: 0, layout: '' };

  constructor(page: AnchoredPage, scroller: HTMLElement, onScrolledAway: () => void) {
    this.#page = page;
    this.#scroller = scroller;
    this.#stopWatching = watchLayout(scroller, () => this.#step());

    const options = { passive: true, signal: this.#listening.signal };
    const handleWheel = ({ deltaX, deltaY, ctrlKey }: WheelEvent) => {
      // Do not use `scrollTop`: the browser may already have applied this wheel event and reached the end.
      const canMove = deltaY < 0 ? this.#lastMove.top > 0 : this.#lastMove.top < this.#end - 1;
      if (canMove && !ctrlKey && Math.abs(deltaY) > Math.abs(deltaX)) onScrolledAway();
    };
    scroller.addEventListener('wheel', handleWheel, options);
    scroller.addEventListener('touchmove', onScrolledAway, options);
    // Detects scrolling by keys, the scrollbar and find-in-page. The browser also scrolls by itself, but only
    // when the layout changes.
    const handleScroll = () => {
      const moved = Math.abs(scroller.scrollTop - this.#lastMove.top) > AWAY_PX;
      if (this.isSettling || this.#layout !== this.#lastMove.layout) this.#step();
      else if (moved) onScrolledAway();
    };
    scroller.addEventListener('scroll', handleScroll, options);
  }

  get isSettling(): boolean {
    return performance.now() - this.#startedAt < SETTLING_MS;
  }

  moveTo(position: ScrollPosition | null): void {
    this.#position = position;
    this.#step();
  }

  stop(): void {
    this.#listening.abort();
    this.#stopWatching();
    cancelAnimationFrame(this.#frame);
  }

  get #end(): number {
    return this.#scroller.scrollHeight - this.#scroller.clientHeight;
  }

  get #layout(): string {
    const { scrollHeight, clientHeight, clientWidth } = this.#scroller;
    return `${scrollHeight} ${clientHeight} ${clientWidth}`;
  }

  #distance(): number {
    const scroller = this.#scroller;
    if (this.#position === null) return -scroller.scrollTop;
    const row = this.#position && this.#page.find(this.#position.anchor)?.getBoundingClientRect();
    if (!row || !this.#position) return 0;
    const frame = visibleFrame(this.#page, scroller);
    return row.top + this.#position.y * row.height - (frame.top + this.#position.at * frame.height);
  }

  #step(): void {
    cancelAnimationFrame(this.#frame);
    const scroller = this.#scroller;
    const [from, distance] = [scroller.scrollTop, this.#distance()];
    const animates =
      !this.isSettling &&
      Math.abs(distance) > 4 &&
      Math.abs(distance) < 2 * scroller.clientHeight &&
      !matchMedia('(prefers-reduced-motion: reduce)').matches;
    scroller.scrollTo({ top: from + distance * (animates ? EASING : 1), behavior: 'instant' });
    this.#lastMove = { top: scroller.scrollTop, layout: this.#layout };
    if (scroller.scrollTop !== from) this.#frame = requestAnimationFrame(() => this.#step());
  }
}
