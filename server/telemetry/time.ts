import { EARLIEST_PLAUSIBLE_MS } from '../../src/lib/domain/clock.js';

/** Compares times in nanoseconds, which are decimal strings without leading zeros. */
export const compareTimes = (a: string, b: string): number => a.length - b.length || compareText(a, b);

export const compareText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

export const earliest = (times: string[]): string =>
  times.reduce((a, b) => (compareTimes(a, b) <= 0 ? a : b));

/** Like `earliest`, but it passes over times from a clock that was never set, if there are others. */
export function earliestPlausible(times: string[]): string {
  const plausible = times.filter((time) => toMs(time) >= EARLIEST_PLAUSIBLE_MS);
  return earliest(plausible.length > 0 ? plausible : times);
}

export const latest = (times: string[]): string => times.reduce((a, b) => (compareTimes(a, b) >= 0 ? a : b));

export const msBetween = (start: string, end: string): number => Number(BigInt(end) - BigInt(start)) / 1e6;

export function msBefore(time: string, ms: number): string {
  const earlier = BigInt(time) - BigInt(Math.round(Math.min(Math.max(ms, 0), 1e12) * 1e6));
  return earlier > 0n ? String(earlier) : time;
}

export const toMs = (unixNano: string): number => Number(unixNano) / 1e6;
