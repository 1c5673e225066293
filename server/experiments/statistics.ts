import { createRequire } from 'node:module';

// jstat is a CommonJS package with no type declarations.
const { studentt } = createRequire(import.meta.url)('jstat') as {
  studentt: { inv(probability: number, degreesOfFreedom: number): number };
};

export interface Interval {
  mean: number;
  /** Null for fewer than two values. */
  low: number | null;
  high: number | null;
}

const Z_FOR_80_PERCENT_POWER = 0.8416;
/** If no difference is observed, the suggested sample size is the one that could rule out a difference this large. */
export const NEGLIGIBLE_SCORE = 0.1;
export const MAX_SESSIONS_SUGGESTED = 10_000;
// The tolerance for floating-point error: sums of thirds and fifths do not come to exactly 0.
export const EPSILON = 1e-9;

/** Each is computed iteratively, and every read of an experiment needs about twenty for each variant. */
const quantiles = new Map<string, number>();

/**
 * The percentile of Student's t that bounds a two-sided 95% interval. Several variants share the 5% between them
 * (Bonferroni's correction), which holds however their scores depend on each other through the shared control.
 */
export function tQuantile(degrees: number, variants = 1): number {
  const key = `${degrees}/${variants}`;
  if (!quantiles.has(key)) quantiles.set(key, studentt.inv(1 - 0.025 / variants, degrees));
  return quantiles.get(key)!;
}

export const mean = (values: number[]): number =>
  values.reduce((sum, value) => sum + value, 0) / values.length;

/** The 95% t interval for the mean. */
export function meanInterval(values: number[], variants = 1): Interval {
  const centre = mean(values);
  if (values.length < 2) return { mean: centre, low: null, high: null };
  const degrees = values.length - 1;
  const margin =
    tQuantile(degrees, variants) * Math.sqrt(mean(values.map((value) => (value - centre) ** 2)) / degrees);
  return { mean: centre, low: centre - margin, high: centre + margin };
}

/**
 * Returns a function that gives the interval's centre and margin for `count` sessions distributed like these scores.
 */
function scoreBounds(
  scores: number[],
  variants: number,
): (count: number) => { centre: number; margin: number } {
  const [first, second] = [mean(scores), mean(scores.map((score) => score ** 2))];
  const largest = Math.max(...scores.map(Math.abs));
  const extreme = largest > EPSILON ? largest : 1;
  return (count) => {
    const centre = (first * count) / (count + 2);
    const variance = (second * count + 2 * extreme ** 2) / (count + 2) - centre ** 2;
    return { centre, margin: tQuantile(count - 1, variants) * Math.sqrt(variance / (count + 2)) };
  };
}

/**
 * The 95% interval for scores from -1 to 1. Scores take few distinct values, so a plain t interval has zero width when
 * a few sessions agree. Two pseudo-observations prevent that: a win and a loss, each as large as the largest score.
 */
export function scoreInterval(scores: number[], variants = 1): Interval {
  const observed = mean(scores);
  if (scores.length < 2) return { mean: observed, low: null, high: null };
  const { centre, margin } = scoreBounds(scores, variants)(scores.length);
  return { mean: observed, low: Math.max(-1, centre - margin), high: Math.min(1, centre + margin) };
}

export function verdictOf({ low, high }: Pick<Interval, 'low' | 'high'>): 'better' | 'worse' | 'undecided' {
  if (low !== null && low > 0) return 'better';
  return high !== null && high < 0 ? 'worse' : 'undecided';
}

/**
 * How many more sessions would confirm the observed difference with 80% power or, if there is none, rule out all but a
 * negligible one. Null if that takes more than `MAX_SESSIONS_SUGGESTED` in total.
 */
export function moreSessionsNeeded(scores: number[], variants = 1): number | null {
  const bounds = scoreBounds(scores, variants);
  const observed = mean(scores);
  const spread = Math.sqrt(mean(scores.map((score) => (score - observed) ** 2)));
  function isEnough(count: number): boolean {
    const { centre, margin } = bounds(count);
    if (Math.abs(observed) < EPSILON) return margin <= NEGLIGIBLE_SCORE;
    return Math.abs(centre) > margin + (Z_FOR_80_PERCENT_POWER * spread) / Math.sqrt(count);
  }

  // A binary search, since this runs on every read of an experiment.
  // It is valid because more sessions only narrow the interval and move its centre away from 0.
  let [low, high] = [Math.max(2, scores.length), MAX_SESSIONS_SUGGESTED];
  if (low > high || !isEnough(high)) return null;
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (isEnough(middle)) high = middle;
    else low = middle + 1;
  }
  return low - scores.length;
}

/** pass^k for k from 1: the chance that k runs of one session, drawn from its repeats, all pass. */
export function passK(sessions: boolean[][]): number[] {
  const most = Math.max(0, ...sessions.map((runs) => runs.length));
  return Array.from({ length: most }, (_, index) => {
    const chances = sessions
      .filter((runs) => runs.length > index)
      .map((runs) => {
        const passed = runs.filter(Boolean).length;
        let chance = 1;
        for (let drawn = 0; drawn <= index; drawn++)
          chance *= Math.max(0, passed - drawn) / (runs.length - drawn);
        return chance;
      });
    return mean(chances);
  });
}

/** The mean distance between two repeats of a session, over the sessions that have at least two. */
export function meanPairDistance<T>(sessions: T[][], distance: (a: T, b: T) => number): number | null {
  const perSession = sessions
    .filter((runs) => runs.length > 1)
    .map((runs) => mean(runs.flatMap((a, index) => runs.slice(index + 1).map((b) => distance(a, b)))));
  return perSession.length ? mean(perSession) : null;
}
