import type { Json } from '../protocol/json.js';

type Amount = number | null | undefined;

export const UNKNOWN = 'unknown';

const whole = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });
const compact = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 3 });
const dollars = new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD' });
const cents = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 });

const atLeast = (text: string, partial: boolean) => (partial ? `≥ ${text}` : text);

export const formatCount = (count: Amount): string => (count == null ? UNKNOWN : whole.format(count));

export const plural = (count: number, noun: string, nouns = `${noun}s`): string =>
  `${formatCount(count)} ${count === 1 ? noun : nouns}`;

/** Exact below 100,000. A `partial` count is a lower bound. */
export function formatTokens(count: Amount, partial = false): string {
  if (count == null) return UNKNOWN;
  return atLeast((Math.abs(count) < 100_000 ? whole : compact).format(count), partial);
}

export function formatCost(cost: Amount, partial = false): string {
  if (cost == null) return UNKNOWN;
  return atLeast(cost > 0 && cost < 0.1 ? `$${cents.format(cost)}` : dollars.format(cost), partial);
}

export function formatDuration(ms: Amount): string {
  if (ms == null) return UNKNOWN;
  if (ms < 0) return `−${formatDuration(-ms)}`;
  if (ms > 0 && ms < 0.9995) return `${Math.round(ms * 1000)} µs`;
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${Number((ms / 1000).toPrecision(3))} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  const minutes = Math.round(seconds / 60);
  return `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/** A fraction as a whole percentage. */
export const formatShare = (share: number): string => `${Math.round(share * 100)}%`;

/** A difference with its sign, such as `+1.2 s`. */
export function formatDelta(delta: Amount, format: (amount: number) => string): string {
  if (delta == null) return UNKNOWN;
  return delta === 0 ? '±0' : `${delta > 0 ? '+' : '−'}${format(Math.abs(delta))}`;
}

/** A relative difference, such as `+12%`. */
export function formatShareDelta(share: number): string {
  return share !== 0 && Math.abs(share) < 0.005 ? '≈0%' : formatDelta(share, formatShare);
}

/** A one-line preview of a value. It stops walking a large value once it has `maxLength` characters. */
export function previewJson(value: Json, maxLength = 120): string {
  if (typeof value === 'string')
    return JSON.stringify(value.length > maxLength ? `${value.slice(0, maxLength)}…` : value);
  if (typeof value !== 'object' || value === null) return String(value);
  const isList = Array.isArray(value);
  let text = '';
  for (const [key, member] of Object.entries(value)) {
    if (text) text += ', ';
    if (text.length >= maxLength) {
      text += '…';
      break;
    }
    if (!isList) text += `${key}: `;
    text += previewJson(member, Math.max(0, maxLength - text.length - 2));
  }
  return isList ? `[${text}]` : `{${text}}`;
}

/** The number shown for a run's turn: its position in the recorded session, counted from 1. */
export const turnNumber = (run: { firstTurn?: number } | null | undefined, turn: number): number =>
  (run?.firstTurn ?? 0) + turn + 1;

/** Describes what a run replays, if that is a single call or starts after the first turn. Otherwise null. */
export function describeScope(run: { firstTurn?: number; spanId?: string }): string | null {
  if (run.spanId !== undefined) return `One call of turn ${turnNumber(run, 0)}`;
  return run.firstTurn ? `From turn ${turnNumber(run, 0)}` : null;
}

const MAX_RANGES = 6;

/** Formats zero-based turn indexes for display, such as `turn 4` or `turns 1–3, 5`. */
export function formatTurns(turns: number[]): string {
  const sorted = [...new Set(turns)].sort((a, b) => a - b);
  const ranges: [first: number, last: number][] = [];
  for (const turn of sorted) {
    const range = ranges.at(-1);
    if (range?.[1] === turn - 1) range[1] = turn;
    else ranges.push([turn, turn]);
  }
  const shown = ranges.slice(0, MAX_RANGES);
  const more = sorted.filter((turn) => turn > shown.at(-1)![1]).length;
  const list = shown.map(([first, last]) => (first === last ? `${first + 1}` : `${first + 1}–${last + 1}`));
  return `${sorted.length === 1 ? 'turn' : 'turns'} ${list.join(', ')}${more ? ` and ${more} more` : ''}`;
}

export const capitalize = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** Such as `a, b and c`. */
export const formatList = (items: string[]): string => new Intl.ListFormat('en-GB').format(items);
