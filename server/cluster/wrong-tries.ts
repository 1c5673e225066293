import type { RateLimiterRes } from 'rate-limiter-flexible';

/** How many wrong secrets may be tried, and in how many seconds. */
export const WRONG_TRIES = { points: 20, duration: 60 };

/** Counts wrong secrets, for all nodes together. */
export interface WrongTries {
  get(key: string): Promise<RateLimiterRes | null>;
  penalty(key: string): Promise<RateLimiterRes>;
}

export function localWrongTries(): WrongTries {
  let loading: Promise<WrongTries> | undefined;
  const limiter = () =>
    (loading ??= import('rate-limiter-flexible').then(
      ({ RateLimiterMemory }) => new RateLimiterMemory(WRONG_TRIES),
    ));
  return {
    get: async (key) => (loading ? (await loading).get(key) : null),
    penalty: async (key) => (await limiter()).penalty(key),
  };
}
