import { z } from 'zod';
import type { Json } from './json.js';

export const json = z.unknown().meta({ description: 'Any JSON value' }) as z.ZodType<Json>;
export const id = z.string().min(1).max(4096);
export const unixNano = z.string().meta({ description: 'Nanoseconds since 1970, in decimal' });
export const isoTime = z.string().meta({ format: 'date-time' });
export const success = z.object({ success: z.literal(true) });
export const SUCCESS = { success: true } as const;

/** One wrong value in a request. An error's `issues` lists them, so that a form can name its own fields. */
export interface InputIssue {
  path: (string | number)[];
  message: string;
}

export const MAX_PAGE_SIZE = 10_000;

/** The `limit` and `offset` of a list's query. */
export const paging = (defaultLimit: number) => ({
  limit: z.coerce.number().int().min(1).max(MAX_PAGE_SIZE).default(defaultLimit),
  offset: z.coerce.number().int().min(0).default(0),
});

export interface Page {
  limit: number;
  offset: number;
}
