// A tool's result or an attachment can be megabytes long, and assembly never looks inside one. So stored steps hold a
// reference in its place: a ToolStep or a part with `large` set, and its own `output` or `url` left empty.

import { isJsonObject, parseJson } from '../../src/lib/domain/json.js';
import { errorInResult } from '../../src/lib/domain/tool-failures.js';
import type { Message, Part } from '../../src/lib/protocol/conversation.js';
import type { Json } from '../../src/lib/protocol/json.js';
import { parseIfJson, toText } from './content/values.js';
import type { FragmentSteps, LargeValue, RecentHistory, ToolStep } from './fragment.js';

export const LARGE_VALUE_SIZE = 16 * 1024;

/** Stores a text, and returns its hash. */
export type KeepText = (text: string) => string;

type StoredPart = Part & { large?: LargeValue };
type Result = Pick<ToolStep, 'output' | 'large'>;

/** Where a call or an opening has parts. */
export interface PartHolder {
  history?: RecentHistory;
  output?: Message[];
  question?: Part[];
  typed?: Part[];
}

/** Roughly the length of a value's JSON, without writing it. An object that is in `seen` counts as nothing. */
export function sizeOf(value: unknown, seen?: Set<object>): number {
  if (typeof value === 'string') return value.length;
  if (typeof value !== 'object' || value === null) return 4;
  if (seen?.has(value)) return 0;
  seen?.add(value);
  let size = 2;
  if (Array.isArray(value)) for (const item of value) size += 1 + sizeOf(item, seen);
  else for (const key in value) size += key.length + sizeOf((value as Record<string, unknown>)[key], seen);
  return size;
}

/** Like `map`, but returns the same list if no item changed. */
function mapItems<T>(items: T[], change: (item: T) => T): T[] {
  let changed = items;
  items.forEach((item, index) => {
    const next = change(item);
    if (next === item) return;
    if (changed === items) changed = [...items];
    changed[index] = next;
  });
  return changed;
}

/** Returns `target` with one field changed, and copies it only if the field differs. */
function mapField<T, Key extends keyof T>(
  target: T,
  key: Key,
  change: (value: NonNullable<T[Key]>) => NonNullable<T[Key]>,
): T {
  const value = target[key];
  const next = value && change(value);
  return next === value ? target : { ...target, [key]: next };
}

/** Changes every part of a call or an opening, and copies only what changes. */
export function mapParts<T extends PartHolder>(holder: T, change: (part: StoredPart) => StoredPart): T {
  const inParts = (parts: Part[]) => mapItems(parts, change);
  const inMessages = (messages: Message[]) =>
    mapItems(messages, (message) => mapField(message, 'parts', inParts));
  const inHistory = (history: RecentHistory) =>
    mapField(mapField(mapField(history, 'prior', inParts), 'tail', inMessages), 'question', inParts);
  let changed: PartHolder = mapField<PartHolder, 'history'>(holder, 'history', inHistory);
  changed = mapField(changed, 'output', inMessages);
  return mapField(mapField(changed, 'question', inParts), 'typed', inParts) as T;
}

function mapSteps<T extends FragmentSteps>(
  steps: T,
  changePart: (part: StoredPart) => StoredPart,
  changeTool: (tool: ToolStep) => ToolStep,
): T {
  const inHolders = <H extends PartHolder>(holders: H[]) =>
    mapItems(holders, (holder) => mapParts(holder, changePart));
  let changed = mapField<FragmentSteps, 'calls'>(steps, 'calls', inHolders);
  changed = mapField(changed, 'openings', inHolders);
  return mapField(changed, 'tools', (tools) => mapItems(tools, changeTool)) as T;
}

function referTo(value: Json, parsed: Json, keep: KeepText): LargeValue {
  const text = toText(value);
  return {
    hash: keep(text),
    length: text.length,
    form: typeof value === 'string' ? 'text' : 'json',
    ...(isJsonObject(parsed) && parsed.isError === true && { isError: true }),
    ...(errorInResult(parsed) !== null && { looksFailed: true }),
  };
}

const isLarge = (value: Json | undefined): value is Json => sizeOf(value) >= LARGE_VALUE_SIZE;

export function partByReference(part: StoredPart, keep: KeepText): StoredPart {
  if (part.type === 'tool_result' && isLarge(part.output))
    return { ...part, output: null, large: referTo(part.output, part.output, keep) };
  if ((part.type === 'image' || part.type === 'file') && isLarge(part.url))
    return { ...part, url: '', large: referTo(part.url, null, keep) };
  return part;
}

export const resultByReference = <T extends Result>(tool: T, keep: KeepText): T =>
  isLarge(tool.output)
    ? { ...tool, output: undefined, large: referTo(tool.output, parseIfJson(tool.output), keep) }
    : tool;

/** Replaces each large value with a reference. */
export const withReferences = <T extends FragmentSteps>(steps: T, keep: KeepText): T =>
  mapSteps(
    steps,
    (part) => partByReference(part, keep),
    (tool) => resultByReference(tool, keep),
  );

/** Replaces each reference with a value. `isStep` says that it is a ToolStep's output, which is left unparsed. */
export function mapLargeValues<T extends FragmentSteps>(
  steps: T,
  valueOf: (large: LargeValue, isStep: boolean) => Json,
): T {
  const inPart = (stored: StoredPart): Part => {
    if (!stored.large) return stored;
    const { large, ...part } = stored;
    return { ...part, [part.type === 'tool_result' ? 'output' : 'url']: valueOf(large, false) } as Part;
  };
  const inTool = (stored: ToolStep): ToolStep => {
    if (!stored.large) return stored;
    const { large, ...tool } = stored;
    return { ...tool, output: valueOf(large, true) };
  };
  return mapSteps(steps, inPart, inTool);
}

/** Puts the large values back, given the text for each hash. */
export const withValues = <T extends FragmentSteps>(steps: T, bodyOf: (hash: string) => string): T =>
  mapLargeValues(steps, ({ hash, form }) => (form === 'text' ? bodyOf(hash) : parseJson(bodyOf(hash))));

export function largeValuesIn(steps: FragmentSteps): LargeValue[] {
  const found: LargeValue[] = [];
  const note = <T extends { large?: LargeValue }>(holder: T) => {
    if (holder.large) found.push(holder.large);
    return holder;
  };
  mapSteps(steps, note, note);
  return found;
}
