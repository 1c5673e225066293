import { isDeepStrictEqual } from 'node:util';
import type { Settings } from '../../src/lib/protocol/settings.js';

type Entries<Value> = [string, Value][];

/** Makes in `current` the changes that lead from `before` to `after`, entry by entry. */
function withChanges<Value>(
  current: Entries<Value>,
  before: Entries<Value>,
  after: Entries<Value>,
): Entries<Value> {
  const [merged, old, wanted] = [new Map(current), new Map(before), new Map(after)];
  for (const key of old.keys()) if (!wanted.has(key)) merged.delete(key);
  for (const [key, value] of wanted) if (!isDeepStrictEqual(old.get(key), value)) merged.set(key, value);
  return [...merged];
}

export interface FileChange {
  /** The file that was applied last, by any node. */
  before: Settings;
  after: Settings;
  /** What this node's file held until someone edited it just now. Absent when the node starts. */
  edited?: Settings;
}

/**
 * Applies what has changed in a settings file to the shared settings, and keeps what was changed in the pages since.
 * A node that starts with an older or another file must not turn redaction off, so only an edit removes a rule.
 */
export function mergeFile(current: Settings, { before, after, edited }: FileChange): Settings {
  const merge = <Value>(entriesOf: (settings: Settings) => Entries<Value>) =>
    withChanges(entriesOf(current), entriesOf(before), entriesOf(after));
  const list = (key: 'agents' | 'providers' | 'scorers') =>
    merge((settings) => (settings[key] ?? []).map((item) => [item.id, item])).map(([, item]) => item);
  const rules = (kind: 'keys' | 'patterns') => {
    const of = (settings?: Settings) => settings?.redact?.[kind] ?? [];
    const kept = of(current).filter((rule) => of(after).includes(rule) || !of(edited).includes(rule));
    const all = new Set([...kept, ...of(after).filter((rule) => !of(before).includes(rule))]);
    return all.size > 0 ? [[kind, [...all]]] : [];
  };
  const merged = {
    ...Object.fromEntries(merge(Object.entries)),
    agents: list('agents'),
    providers: list('providers'),
    scorers: list('scorers'),
    prices: Object.fromEntries(merge(({ prices }) => Object.entries(prices ?? {}))),
    redact: Object.fromEntries([...rules('keys'), ...rules('patterns')]),
  };
  const isWanted = ([key, value]: [string, object]) =>
    Object.keys(value).length > 0 || key in after || (key in current && !(key in before));
  return Object.fromEntries(Object.entries(merged).filter(isWanted));
}
