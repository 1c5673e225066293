import type { Turn } from '../protocol/conversation.js';

const DAY_MS = 86_400_000;

/** No span or turn lasts this long. A longer one began or ended by a wrong clock. */
export const MAX_DURATION_MS = 90 * DAY_MS;

/** An earlier time comes from a clock that was never set, or from seconds that were sent as nanoseconds. */
export const EARLIEST_PLAUSIBLE_MS = Date.UTC(2015, 0, 1);

/** Null for a duration that was not really measured: an end that is missing or is no later than the start, or a wrong clock. */
export const knownDuration = (ms: number): number | null => (ms > 0 && ms <= MAX_DURATION_MS ? ms : null);

/** Whether a session's duration is only a lower bound, because the agent worked in a turn that has none. */
export const hasPartialDuration = (turns: Turn[]): boolean =>
  turns.some(({ metrics }) => metrics.durationMs !== null) &&
  turns.some(({ metrics, agentMessages }) => metrics.durationMs === null && agentMessages.length > 0);
