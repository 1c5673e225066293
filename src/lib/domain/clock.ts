import type { Turn } from '../protocol/conversation.js';

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

/** No span or turn lasts this long. A longer one began or ended by a wrong clock. */
export const MAX_DURATION_MS = 90 * DAY_MS;

/** An earlier time comes from a clock that was never set, or from seconds that were sent as nanoseconds. */
export const EARLIEST_PLAUSIBLE_MS = Date.UTC(2015, 0, 1);

/** Null for a duration that was not really measured: an end that is missing or is no later than the start, or a wrong clock. */
export const knownDuration = (ms: number): number | null => (ms > 0 && ms <= MAX_DURATION_MS ? ms : null);

/** Whether the agent worked in a turn that has no duration. */
export const isUntimedWork = ({ metrics, agentMessages }: Turn): boolean =>
  metrics.durationMs === null && agentMessages.length > 0;
