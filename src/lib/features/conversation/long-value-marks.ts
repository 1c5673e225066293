import type { LongValue } from './long-values.svelte.js';

/** A symbol, so that it is copied with its holder but is never taken for one of its fields. */
export const LONG_VALUES = Symbol('long values');

export interface WithLongValues {
  [LONG_VALUES]?: Map<string, LongValue>;
}

/** The value in this field, if only its start has been loaded. */
export function unloaded(holder: object | undefined, field: string): LongValue | undefined {
  const value = (holder as WithLongValues | undefined)?.[LONG_VALUES]?.get(field);
  return value?.whole === undefined ? value : undefined;
}
