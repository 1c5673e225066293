import type { Query } from '../../client/api.js';
import type { SessionQuery } from '../../protocol/telemetry.js';

const HOUR_MS = 3_600_000;

export const PAGE_SIZE = 50;

/** The values of `within`, which keeps a link relative to the time at which it is opened. */
export const PERIODS = [
  { value: '15m', label: 'Last 15 minutes', ms: HOUR_MS / 4 },
  { value: '1h', label: 'Last hour', ms: HOUR_MS },
  { value: '24h', label: 'Last 24 hours', ms: 24 * HOUR_MS },
  { value: '7d', label: 'Last 7 days', ms: 7 * 24 * HOUR_MS },
  { value: '30d', label: 'Last 30 days', ms: 30 * 24 * HOUR_MS },
];

export const SORTS: Record<SessionQuery['sort'], string> = {
  start: 'Started',
  turns: 'Turns',
  tools: 'Tools',
  errors: 'Errors',
  duration: 'Duration',
  tokens: 'Tokens',
  cost: 'Cost',
};

const KEYS = [
  'q',
  'within',
  'from',
  'to',
  'service',
  'environment',
  'release',
  'user',
  'model',
  'tool',
  'errors',
  'minCost',
  'maxCost',
  'attr',
  'score',
  'set',
  'replays',
];

export const NO_FILTER: Query = Object.fromEntries(KEYS.map((key) => [key, null]));

export const isFiltered = (params: URLSearchParams): boolean => KEYS.some((key) => params.get(key));

/** The part of a page's query that filters sessions, to carry to another page. */
export const filterOf = (params: URLSearchParams): Query =>
  Object.fromEntries(KEYS.map((key) => [key, params.getAll(key)]));

/** The same filter in the form that the API takes. */
export function apiFilter(params: URLSearchParams, now = Date.now()): Query {
  const period = PERIODS.find(({ value }) => value === params.get('within'));
  return { ...filterOf(params), within: null, ...(period && { from: now - period.ms, to: null }) };
}

export function sortOf(params: URLSearchParams): Pick<SessionQuery, 'sort' | 'order'> {
  const sort = params.get('sort') ?? '';
  return {
    sort: Object.hasOwn(SORTS, sort) ? (sort as SessionQuery['sort']) : 'start',
    order: params.get('order') === 'asc' ? 'asc' : 'desc',
  };
}

/** The page number, counting from 1. */
export function pageOf(params: URLSearchParams): number {
  const page = Number(params.get('page'));
  return Number.isSafeInteger(page) && page > 1 ? page : 1;
}
