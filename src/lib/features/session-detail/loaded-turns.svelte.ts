import { SvelteMap } from 'svelte/reactivity';
import { api, messageOf } from '$lib/client/api.js';
import type { TurnPreview } from '$lib/protocol/previews.js';
import { LongValues } from '../conversation/long-values.svelte.js';

const PAGE_SIZE = 40;
/** Turns further than this from the page that has just arrived are forgotten, unless they are on screen. */
const MAX_DISTANCE = 200;

export interface LoadedTurn {
  turn: TurnPreview;
  longValues: LongValues;
}

/** The turns of one session that are on screen or near it. It fetches them a page at a time. */
export class LoadedTurns {
  error = $state<string | null>(null);
  readonly #turns = new SvelteMap<number, LoadedTurn>();
  /* eslint-disable svelte/prefer-svelte-reactivity -- nothing is rendered from these */
  readonly #wanted = new Set<{ index: number }>();
  /** The turns that were fetched since the session last changed. Others are shown until they are replaced. */
  #fresh = new Set<number>();
  #fetching: Promise<void> | undefined;
  #askedAgain = false;

  constructor(readonly sessionId: string) {}

  at(index: number): LoadedTurn | undefined {
    return this.#turns.get(index);
  }

  /** Keeps a turn loaded and up to date, until the returned function is called. */
  want(index: number): () => void {
    const wish = { index };
    this.#wanted.add(wish);
    void this.#fetchWanted();
    return () => void this.#wanted.delete(wish);
  }

  /** Resolves when the turn has been fetched, or could not be. */
  async load(index: number): Promise<void> {
    const stop = this.want(index);
    await this.#fetchWanted();
    stop();
  }

  /** Call it when the session has changed. */
  refresh(): Promise<void> {
    this.#fresh = new Set();
    return this.#fetchWanted();
  }
  /* eslint-enable svelte/prefer-svelte-reactivity */

  #fetchWanted(): Promise<void> {
    this.#askedAgain = true;
    return (this.#fetching ??= this.#fetchWhileAsked());
  }

  /** A request that was already under way may fail, so whoever asks during it gets an attempt of their own. */
  async #fetchWhileAsked(): Promise<void> {
    // Rows that are mounted together ask together.
    await Promise.resolve();
    while (this.#askedAgain) {
      this.#askedAgain = false;
      await this.#fetchPages();
    }
    this.#fetching = undefined;
  }

  async #fetchPages(): Promise<void> {
    try {
      for (let index = this.#firstMissing(); index < Infinity; index = this.#firstMissing()) {
        await this.#fetchPage(index);
      }
      this.error = null;
    } catch (error) {
      this.error = messageOf(error);
    }
  }

  #firstMissing(): number {
    return Math.min(...[...this.#wanted].flatMap(({ index }) => (this.#fresh.has(index) ? [] : index)));
  }

  async #fetchPage(missing: number): Promise<void> {
    const { sessionId } = this;
    const fresh = this.#fresh;
    let [from, to] = [missing, missing + 1];
    while (to - from < PAGE_SIZE && !fresh.has(to)) to++;
    // The turns below are here already, so the user is scrolling up.
    while (to - from < PAGE_SIZE && from > 0 && !fresh.has(from - 1)) from--;

    const { turns } = await api.get('/api/session-turns', { sessionId, offset: from, limit: to - from });
    if (turns.length === 0) fresh.add(missing);
    turns.forEach((turn, at) => {
      const index = from + at;
      const longValues =
        this.at(index)?.longValues ??
        new LongValues((path) => api.get('/api/session-value', { sessionId, turn: index, path }));
      this.#turns.set(index, { turn: longValues.attach(turn), longValues });
      fresh.add(index);
    });
    this.#forgetFarFrom(from);
  }

  #forgetFarFrom(center: number): void {
    const wanted = [...this.#wanted].map(({ index }) => index);
    for (const index of this.#turns.keys()) {
      if (Math.abs(index - center) <= MAX_DISTANCE || wanted.includes(index)) continue;
      this.#turns.delete(index);
      this.#fresh.delete(index);
    }
  }
}
