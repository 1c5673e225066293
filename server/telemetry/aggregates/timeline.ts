import { DAY_MS, EARLIEST_PLAUSIBLE_MS, HOUR_MS } from '../../../src/lib/domain/clock.js';

const MAX_BUCKETS = 48;
const STEPS_MS = [
  ...[1, 5, 15, 30].map((seconds) => seconds * 1000),
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * 60_000),
  ...[1, 2, 3, 6, 12].map((hours) => hours * HOUR_MS),
  ...[1, 2, 7, 14, 30, 90, 365].map((days) => days * DAY_MS),
];

/** At each end, at most this many sessions can be strays, and at most one in ten. */
const MAX_STRAYS = 20;
/** How many times `withoutStrays` needs from each end. */
export const EDGE_LENGTH = MAX_STRAYS * 10;
/** Strays lie beyond a gap that is at least this long, and this many times the range of the other sessions. */
const STRAY_GAP = { ms: 30 * DAY_MS, ranges: 20 };

export interface Timeline {
  bucketMs: number;
  bucketStarts: number[];
}

/** Splits a range into a few dozen buckets of a round size. */
export function bucketsBetween(first: number | undefined, last: number | undefined): Timeline {
  if (first === undefined || last === undefined) return { bucketMs: HOUR_MS, bucketStarts: [] };
  const count = (ms: number) => Math.floor(last / ms) - Math.floor(first / ms) + 1;
  const bucketMs = STEPS_MS.find((ms) => count(ms) <= MAX_BUCKETS) ?? 3650 * DAY_MS;
  const start = Math.floor(first / bucketMs) * bucketMs;
  return {
    bucketMs,
    bucketStarts: Array.from({ length: count(bucketMs) }, (_, at) => start + at * bucketMs),
  };
}

/** The shortest range that leaves out only strays. Takes the earliest and the latest times, each from the outside in. */
export function withoutStrays(low: number[], high: number[]): [number | undefined, number | undefined] {
  const most = low.length < 3 ? 0 : Math.ceil(low.length / 10);
  let best: [number | undefined, number | undefined] = [low[0], high[0]];
  for (let i = 0; i <= most; i++) {
    for (let j = 0; j <= most && i + j < low.length / 2; j++) {
      const range = high[j]! - low[i]!;
      const gap = Math.max(STRAY_GAP.ms, STRAY_GAP.ranges * range);
      const isApart = (i === 0 || low[i]! - low[i - 1]! > gap) && (j === 0 || high[j - 1]! - high[j]! > gap);
      if (isApart && range < best[1]! - best[0]!) best = [low[i], high[j]];
    }
  }
  return best;
}

/** The times that a right clock can give. */
export const plausibleTimes = (): [number, number] => [EARLIEST_PLAUSIBLE_MS, Date.now() + DAY_MS];
