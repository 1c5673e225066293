import { setTimeout as delay } from 'node:timers/promises';
import { isOutage, messageOf } from './errors.js';
import { log } from './log.js';

const RETRY_MS = 1000;

/**
 * For work that no user is waiting to repeat. Tries it again every second while it fails for a passing cause, and
 * rejects with the last failure once `signal` aborts.
 */
export async function withRetry<Result>(
  what: string,
  work: () => Promise<Result>,
  signal: AbortSignal,
  isPassing: (error: unknown) => boolean = isOutage,
): Promise<Result> {
  for (let tries = 1; ; tries++) {
    try {
      return await work();
    } catch (error) {
      if (signal.aborted || !isPassing(error)) throw error;
      if (tries === 1) log.warn(`${what} could not be saved yet: ${messageOf(error)}`);
      await delay(RETRY_MS, null, { signal }).catch(() => Promise.reject(error));
    }
  }
}
