import { z } from 'zod';
import { actor } from './access.js';
import { id, isoTime, paging } from './common.js';
import {
  MAX_SCORE_COMMENT_LENGTH,
  MAX_SCORE_LABEL_LENGTH,
  MAX_SCORE_NAME_LENGTH,
  MAX_SCORES_AT_ONCE,
} from './score-rules.js';

const atMost = (length: number) => `must be at most ${length.toLocaleString('en')} characters long`;
const text = (length: number) =>
  z.string('must be text').trim().min(1, 'must not be empty').max(length, atMost(length));

/** Hex digits in either case, and with the dashes of a UUID or without. */
const hexId = (digits: number) =>
  z
    .string('must be text')
    .overwrite((given) => given.replaceAll('-', '').toLowerCase())
    .regex(new RegExp(`^[0-9a-f]{${digits}}$`), `must be ${digits} hex digits`);

export const scoreName = text(MAX_SCORE_NAME_LENGTH);
const scoreComment = z.string('must be text').max(MAX_SCORE_COMMENT_LENGTH, atMost(MAX_SCORE_COMMENT_LENGTH));

export const scoreValue = z.union([z.number(), z.boolean(), text(MAX_SCORE_LABEL_LENGTH)], {
  error: `must be a finite number, a boolean, or a label of 1 to ${MAX_SCORE_LABEL_LENGTH} characters`,
});
export type ScoreValue = z.infer<typeof scoreValue>;

/** How a score reached Lockstep. `otel` is a `gen_ai.evaluation.result` event. */
export const scoreSource = z.enum([
  'api',
  'otel',
  'openinference',
  'langfuse',
  'import',
  'person',
  'comment',
]);
export type ScoreSource = z.infer<typeof scoreSource>;

export const scoreInput = z
  .object(
    {
      sessionId: id.nullish(),
      traceId: hexId(32).nullish().meta({ description: 'Puts the score on the turn that holds this trace' }),
      spanId: hexId(16).nullish(),
      responseId: id
        .nullish()
        .meta({ description: "A model call's `gen_ai.response.id`, in place of its trace" }),
      name: scoreName,
      value: scoreValue,
      label: text(MAX_SCORE_LABEL_LENGTH)
        .nullish()
        .meta({ description: 'What a number means, such as `pass`' }),
      comment: scoreComment.nullish(),
      key: id.nullish().meta({ description: 'A later score with the same key replaces this one' }),
    },
    'must be an object',
  )
  .refine((input) => input.sessionId ?? input.traceId ?? input.responseId, 'needs a sessionId or a traceId')
  .refine((input) => !input.spanId || input.traceId, 'has a spanId, so it needs a traceId too');
export type ScoreInput = z.infer<typeof scoreInput>;

/** Any judgement of a session or of one of its turns. */
export const score = z
  .object({
    id: z.string(),
    name: z.string(),
    value: z.union([z.number(), z.boolean(), z.string()]),
    /** What a number means, if the sender said. */
    label: z.string().nullable(),
    comment: z.string().nullable(),
    source: scoreSource,
    /** Null for what came with telemetry. */
    author: actor.nullable(),
    /** Null while the score's trace has not arrived. */
    sessionId: z.string().nullable(),
    traceId: z.string().nullable(),
    spanId: z.string().nullable(),
    /** For a comment's label: the comment, and the answer that it is about. */
    from: z.object({ runId: z.string(), commentId: z.string(), arm: z.string().nullable() }).nullable(),
    createdAt: isoTime,
  })
  .meta({ id: 'Score' });
export type Score = z.infer<typeof score>;

export const scoreQuery = z.object({
  sessionId: id.optional().meta({ description: "The session's own scores, and those of its traces" }),
  traceId: hexId(32).optional(),
  name: scoreName.optional(),
  ...paging(MAX_SCORES_AT_ONCE),
});
export type ScoreQuery = z.infer<typeof scoreQuery>;

export const scoreReceipt = z.object({
  /** In the order sent. Null for a score that was refused. */
  ids: z.array(z.string().nullable()),
  stored: z.number(),
  /** `reason` is a sentence that names the score. */
  refused: z.array(z.object({ index: z.number(), name: z.string().nullable(), reason: z.string() })),
});
export type ScoreReceipt = z.infer<typeof scoreReceipt>;

const labelCounts = z.array(z.object({ value: z.string(), count: z.number() }));

/** Several scores of one name. A boolean counts as 1 or 0 in the mean, and also as the label `true` or `false`. */
export const scoreSummary = z
  .object({
    name: z.string(),
    count: z.number(),
    /** Null if none of them is a number or a boolean. */
    mean: z.number().nullable(),
    /** The most frequent first. */
    labels: labelCounts,
  })
  .meta({ id: 'ScoreSummary' });
export type ScoreSummary = z.infer<typeof scoreSummary>;

/** Scores over time, each at its session's start. Each `buckets` list parallels `bucketStarts` (ms). */
export const scoreOverview = z.object({
  bucketMs: z.number(),
  bucketStarts: z.array(z.number()),
  scores: z.array(scoreSummary.extend({ buckets: z.array(scoreSummary.omit({ name: true })) })),
  /** How many rarer names were left out. */
  omitted: z.number(),
});
export type ScoreOverview = z.infer<typeof scoreOverview>;

export const labelTarget = z.object({ sessionId: id, traceId: hexId(32).optional() });

/** A person's own score. It replaces their earlier one of that name on the same session or turn. */
export const labelInput = z.object({
  targets: z.array(labelTarget).min(1).max(MAX_SCORES_AT_ONCE),
  name: scoreName,
  value: scoreValue,
  comment: scoreComment.optional().meta({ description: 'Without one, an earlier comment stays' }),
  on: z.boolean().default(true).meta({ description: 'False takes the label back' }),
});
export type LabelInput = z.infer<typeof labelInput>;
