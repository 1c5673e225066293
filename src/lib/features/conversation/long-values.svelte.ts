import { messageOf } from '$lib/client/api.js';
import { holderOf } from '$lib/domain/value-paths.js';
import type { Json } from '$lib/protocol/json.js';
import type { Preview, ShortenedValue } from '$lib/protocol/previews.js';
import { LONG_VALUES, type WithLongValues } from './long-value-marks.js';

/** Fetches the value whose path has this JSON. */
export type FetchValue = (path: string) => Promise<{ value: Json }>;

/** A value of which the server sent only the start. */
export class LongValue {
  /** Undefined until it is loaded. */
  whole = $state.raw<Json>();
  loading = $state(false);
  error = $state<string | null>(null);
  /** The text around what the user is searching for, if the value has it. */
  excerpt = $state<string>();
  readonly #fetch: FetchValue;

  constructor(
    readonly facts: ShortenedValue,
    fetch: FetchValue,
  ) {
    this.#fetch = fetch;
  }

  async load(): Promise<void> {
    if (this.loading) return;
    this.loading = true;
    this.error = null;
    try {
      this.whole = (await this.#fetch(JSON.stringify(this.facts.path))).value;
    } catch (error) {
      this.error = messageOf(error);
    }
    this.loading = false;
  }
}

/* eslint-disable svelte/prefer-svelte-reactivity -- the maps are filled before a preview is shown */

/** The long values of one turn, span or trace. What was loaded stays so when its preview is fetched again. */
export class LongValues {
  #known = new Map<string, LongValue>();
  readonly #fetch: FetchValue;

  constructor(fetch: FetchValue) {
    this.#fetch = fetch;
  }

  get all(): LongValue[] {
    return [...this.#known.values()];
  }

  /** Changes `preview`: each shortened field reads as its whole value once that is loaded, and its holder is marked. */
  attach<Shown extends Preview<object>>(preview: Shown): Shown {
    const earlier = this.#known;
    this.#known = new Map();
    for (const facts of preview.shortened) {
      const holder = holderOf(preview, facts.path);
      const field = facts.path.at(-1)!;
      const start = holder[field];
      const key = JSON.stringify([facts, start]);
      const value = earlier.get(key) ?? new LongValue(facts, this.#fetch);
      this.#known.set(key, value);
      Object.defineProperty(holder, field, { get: () => value.whole ?? start });
      const marked = holder as WithLongValues;
      marked[LONG_VALUES] = new Map(marked[LONG_VALUES]).set(String(field), value);
    }
    return preview;
  }
}
