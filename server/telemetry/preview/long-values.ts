import { errorInResult } from '../../../src/lib/domain/tool-failures.js';
import { withValuesAt } from '../../../src/lib/domain/value-paths.js';
import type { Json } from '../../../src/lib/protocol/json.js';
import type { Preview, ValuePath } from '../../../src/lib/protocol/previews.js';
import { toText } from '../content/values.js';
import { sizeOf } from '../large-values.js';
import { largeOf, type StandIn } from '../session/stand-ins.js';

/** A preview shortens the values over the first of these lengths that brings it within its size. */
const LIMITS = [64_000, 4000, 500] as const;
const [, , LEAST_LIMIT] = LIMITS;
export const PREVIEW_SIZE = 1_000_000;
/** How much of a shortened value is shown. */
export const START_LENGTH = 2000;

// Pages say so wherever one of these fields, or an attribute, is shortened. All other fields stay whole.
const TEXT_FIELDS = new Set(
  'userInput sentInput llmOutput text url error systemPrompt description status_message'.split(' '),
);
const JSON_FIELDS = new Set(['input', 'output', 'raw', 'parameters', 'body']);
const ATTRIBUTE_FIELDS = new Set(['attributes', 'resource_attributes']);

export interface LongValue {
  path: ValuePath;
  value: Json;
  /** Roughly, unless it is a string. */
  size: number;
  /** Its place takes only a string. */
  isText: boolean;
  /** Set if `value` only stands in for it. */
  large: StandIn | undefined;
}

/** The values of a turn, a session's head or a span that a preview might shorten. */
export function longValuesIn(root: object): LongValue[] {
  const found: LongValue[] = [];
  function visit(holder: object, path: ValuePath): void {
    const holdsAttributes = ATTRIBUTE_FIELDS.has(String(path.at(-1)));
    for (const [name, value] of Object.entries(holder) as [string, Json][]) {
      const key = Array.isArray(holder) ? Number(name) : name;
      // At the top, `input` and `output` are lists of messages.
      const isJson = holdsAttributes || (path.length > 0 && JSON_FIELDS.has(name));
      if (isJson || TEXT_FIELDS.has(name)) {
        const large = largeOf(value);
        const size = large?.length ?? sizeOf(value);
        if (large || size > LEAST_LIMIT)
          found.push({ path: [...path, key], value, size, isText: !isJson, large });
      } else if (typeof value === 'object' && value !== null && name !== 'modelCalls')
        visit(value, [...path, key]);
    }
  }
  visit(root, []);
  return found;
}

export interface Shortening {
  values: LongValue[];
  startLength: number;
}

/** Chooses what a preview shortens. A value that is stored apart is always among it. */
export function planShortening(root: object, size = PREVIEW_SIZE): Shortening {
  const all = longValuesIn(root);
  const isOver = (limit: number, value: LongValue) => value.large !== undefined || value.size > limit;
  const sizeWith = (limit: number) =>
    all.reduce((sum, value) => sum + (isOver(limit, value) ? Math.min(limit, START_LENGTH) : value.size), 0);
  const limit = LIMITS.find((each) => sizeWith(each) <= size) ?? LEAST_LIMIT;
  return { values: all.filter((value) => isOver(limit, value)), startLength: Math.min(limit, START_LENGTH) };
}

/** `starts` has the start of each value that is stored apart, by its hash. */
export function shorten<Root extends object>(
  root: Root,
  { values, startLength }: Shortening,
  starts: Map<string, string>,
): Preview<Root> {
  const cuts = values.map(({ path, value, large }) => {
    const text = large ? starts.get(large.hash)! : toText(value);
    const isResult = path.at(-1) === 'output';
    const looksFailed = isResult && (large ? large.looksFailed : errorInResult(value) !== null);
    // A slice would keep the whole text alive, and may end in half a character.
    const start = Buffer.from(text.slice(0, startLength).replace(/[\ud800-\udbff]$/, '')).toString();
    return {
      start,
      facts: { path, length: large?.length ?? text.length, ...(looksFailed && { looksFailed }) },
    };
  });
  const preview = withValuesAt(
    root,
    cuts.map(({ start, facts }) => [facts.path, `${start}…`]),
  );
  return { ...preview, shortened: cuts.map(({ facts }) => facts) };
}
