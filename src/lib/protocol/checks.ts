import { z } from 'zod';
import { json } from './common.js';
import { MAX_CHECK_JSON_CHARS, MAX_ORDERED_TOOLS } from './experiment-limits.js';

const text = z.string().min(1).max(2000);

const isSmall = (value: unknown) =>
  JSON.stringify(value, (_key, item: unknown) => (typeof item === 'bigint' ? String(item) : item)).length <=
  MAX_CHECK_JSON_CHARS;
const TOO_LARGE = `Must be at most ${MAX_CHECK_JSON_CHARS} characters of JSON`;
const jsonObject = z.record(z.string(), json).refine(isSmall, TOO_LARGE);

const checkOf = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.strictObject({
    type: z.literal(type),
    ...shape,
    /** The one turn to read, counted from 1 as on the pages. Without it, a check reads the whole conversation. */
    turn: z.union([z.int().min(1), z.literal('last')], 'Must be a number from 1, or "last"').optional(),
    /** What results and reports call the check, in place of a description of it. */
    name: z.string().min(1).max(200).optional(),
  });

/** A call matches if it has these arguments, and perhaps others. With `exact`, it must have no others. */
const call = { tool: text, arguments: jsonObject.optional(), exact: z.boolean().optional() };

/** Something that a conversation should satisfy. */
export const check = z.discriminatedUnion('type', [
  checkOf('contains', { text }),
  checkOf('not_contains', { text }),
  checkOf('matches', { pattern: text }),
  /** With `times`, exactly so many calls must match. */
  checkOf('tool_called', { ...call, times: z.int().min(1).optional() }),
  checkOf('tool_not_called', call),
  checkOf('no_tool_error', {}),
  checkOf('max_cost', { dollars: z.number().positive() }),
  checkOf('max_duration', { ms: z.number().positive() }),
  checkOf('rubric', { rubric: text }),
  /** Other calls may come between these, unless `exact` is set. */
  checkOf('tool_order', {
    tools: z.array(text).min(1).max(MAX_ORDERED_TOOLS),
    exact: z.boolean().optional(),
  }),
  /** Validates the last answer, or with `tool` the arguments of each call of that tool. */
  checkOf('json_schema', { schema: jsonObject, tool: text.optional() }),
  /** `scorer` is an id from the settings file. A check never holds a command. */
  checkOf('scorer', {
    scorer: z.string().min(1).max(200),
    expected: json.refine((value) => value === undefined || isSmall(value), TOO_LARGE).optional(),
    minScore: z.number().optional(),
  }),
]);
export type Check = z.infer<typeof check>;
export type CheckOfType<Type extends Check['type']> = Extract<Check, { type: Type }>;

/** `passed` is null where it cannot be known, as for a cost limit on a model with no price. */
export const checkOutcome = z.object({
  passed: z.boolean().nullable(),
  detail: z.string().nullable(),
  /** The number that a scorer gave. */
  score: z.number().optional(),
  /** It is unknown because the judge or a scorer broke, so a retry may decide it. */
  broke: z.boolean().optional(),
  /** The check was added after the run, and has not been scored yet. */
  pending: z.boolean().optional(),
});
export type CheckOutcome = z.infer<typeof checkOutcome>;

/** A program that scores conversations. Only the settings file can name one, since it runs on the server. */
export const scorerSetting = z.strictObject({
  id: z.string().min(1).max(200),
  command: z.string().min(1),
  args: z.array(z.string()).optional(),
  cwd: z.string().min(1).optional(),
  env: z.record(z.string(), z.string()).optional(),
  inheritEnv: z.boolean().optional(),
  timeoutSeconds: z.number().positive().max(600).optional(),
});
