import { isJsonObject, stringifyJson } from '../../../src/lib/domain/json.js';
import type { Json } from '../../../src/lib/protocol/json.js';
import { AppError } from '../../util/errors.js';

// Every template is filled in one pass, so a placeholder inside a filled value stays text.

const PLACEHOLDER = /\{(message|messages|sessionId|userId|port|(?:attribute|env):[^{}]+)\}/g;
const NEAR_MISS = /\{\s*(?:messages?|session.?id|user.?id|port|(?:attr(?:ibutes?)?|env)[:.][^{}]*)\s*\}/gi;

/** Gives the value for the name between a placeholder's braces. Only `messages` is not text. */
export type Lookup = (name: string) => Json;

/** Every text in a template. Keys are never filled, so they are left out. */
export function textsIn(template: unknown): string[] {
  if (typeof template === 'string') return [template];
  return typeof template === 'object' && template !== null ? Object.values(template).flatMap(textsIn) : [];
}

/** The names between the braces, such as `userId` and `attribute:plan`. */
export const placeholdersIn = (template: unknown): string[] => [
  ...new Set(textsIn(template).flatMap((text) => [...text.matchAll(PLACEHOLDER)].map(([, name]) => name!))),
];

/** The parts of a text that are sent as they were written. */
export const fixedParts = (text: string): string[] =>
  text.split(PLACEHOLDER).filter((_, index) => index % 2 === 0);

/** What follows `attribute:` or `env:` in each placeholder of that sort. */
export const keysIn = (template: unknown, sort: 'attribute' | 'env'): string[] =>
  placeholdersIn(template).flatMap((name) =>
    name.startsWith(`${sort}:`) ? name.slice(sort.length + 1) : [],
  );

/** Text such as `{user_id}`, which was surely meant as a placeholder but would be sent as it stands. */
export const misspeltIn = (template: unknown): string[] =>
  textsIn(template).flatMap((text) => text.replace(PLACEHOLDER, '').match(NEAR_MISS) ?? []);

type Escape = (value: string, name: string, at: number) => string;

function fillText(template: string, lookup: Lookup, escape: Escape = (value) => value): string {
  return template.replace(PLACEHOLDER, (_match, name: string, at: number) => {
    const value = lookup(name);
    return escape(typeof value === 'string' ? value : stringifyJson(value), name, at);
  });
}

/** A variable at the very start is the base address. Any other value is escaped as one segment or parameter. */
export function fillUrl(template: string, lookup: Lookup): string {
  return fillText(template, lookup, (value, name, at) => {
    if (at === 0 && name.startsWith('env:')) return value;
    // URL parsers resolve these even when they are escaped, so the request would go to another path.
    if (/^\.\.?$/.test(value) && !template.slice(0, at).includes('?')) {
      throw new AppError('invalid', `{${name}} is "${value}", which cannot be part of a URL's path.`);
    }
    return encodeURIComponent(value.toWellFormed());
  });
}

/** Headers carry Latin-1 on one line, and lose the spaces at their ends. */
export const fitsHeader = (value: string): boolean => /^(?! )[\x20-\x7e\xa0-\xff]*(?<! )$/.test(value);

/** A value that a header cannot carry is percent-encoded as UTF-8. */
export const forHeader = (value: string): string =>
  fitsHeader(value) ? value : encodeURIComponent(value.toWellFormed());

export const fillHeader = (template: string, lookup: Lookup): string => fillText(template, lookup, forHeader);

/** `"{messages}"` as a whole value becomes a list. Everything else stays a string. */
export function fillJson(template: Json, lookup: Lookup): Json {
  if (template === '{messages}') return lookup('messages');
  if (typeof template === 'string') return fillText(template, lookup);
  if (Array.isArray(template)) return template.map((item) => fillJson(item, lookup));
  if (!isJsonObject(template)) return template;
  return Object.fromEntries(Object.entries(template).map(([key, item]) => [key, fillJson(item, lookup)]));
}
