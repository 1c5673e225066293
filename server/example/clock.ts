import { setImmediate, setTimeout } from 'node:timers/promises';

/** How long `simulated-large` takes over a word. Every other pause is a multiple of it. */
export const NATURAL_PACE_MS = 26;

export interface Clock {
  /** Milliseconds since 1970. */
  now(): number;
  /** Waits for about as long as it takes to write so many words. */
  pause(words: number, signal?: AbortSignal): Promise<void>;
}

const unevenly = (ms: number) => ms * (0.75 + Math.random() / 2);

export const realClock = (paceMs: number): Clock => ({
  now: () => Date.now(),
  pause: (words, signal) =>
    paceMs > 0
      ? setTimeout(unevenly(words * paceMs), undefined, { signal })
      : setImmediate(undefined, { signal }),
});

/** Keeps the natural pace on paper only, so that a day of demo conversations is recorded in seconds. */
export function paperClock(startMs: number): Clock {
  let now = startMs;
  return {
    now: () => now,
    async pause(words, signal) {
      // What was streamed before the pause must reach its span before the time moves.
      await setImmediate(undefined, { signal });
      now += unevenly(words * NATURAL_PACE_MS);
    },
  };
}
