import { z } from 'zod';
import { actor } from './access.js';
import { id, isoTime } from './common.js';
import {
  MAX_GUIDANCE_LENGTH,
  MAX_REVIEWS_PER_SESSION,
  MAX_RUBRIC_CHOICES,
  MAX_RUBRIC_QUESTIONS,
  MAX_SCORES_AT_ONCE,
} from './score-rules.js';
import { score, scoreName, scoreValue } from './scores.js';

const allDifferent = (values: unknown[]) => new Set(values).size === values.length;

/** An answer is stored as the reviewer's score of this name. */
export const rubricQuestion = z.object({
  name: scoreName,
  guidance: z.string().trim().max(MAX_GUIDANCE_LENGTH).default(''),
  /** A question about the session must be answered. One about turns is answered where it applies. */
  per: z.enum(['session', 'turn']).default('session'),
  choices: z
    .array(scoreValue)
    .min(2, 'Give at least two choices')
    .max(MAX_RUBRIC_CHOICES, `Give at most ${MAX_RUBRIC_CHOICES} choices`)
    .refine(allDifferent, 'Two choices are the same'),
});
export type RubricQuestion = z.infer<typeof rubricQuestion>;

const reviewsPerSession = z.number().int().min(1).max(MAX_REVIEWS_PER_SESSION);
const settings = z.object({
  name: z.string().trim().min(1).max(200),
  rubric: z
    .array(rubricQuestion)
    .min(1)
    .max(MAX_RUBRIC_QUESTIONS)
    .refine((rubric) => allDifferent(rubric.map(({ name }) => name)), 'Two questions have the same name'),
  reviewsPerSession,
});
export type LabelQueueSettings = z.infer<typeof settings>;

export const labelQueueEdit = settings.partial();

export const labelQueueInput = settings.extend({
  sessionIds: z.array(id).min(1).max(MAX_SCORES_AT_ONCE),
  reviewsPerSession: reviewsPerSession.default(1),
});
export type LabelQueueInput = z.infer<typeof labelQueueInput>;

export const labelQueueRow = settings.extend({
  id: z.string(),
  createdBy: actor,
  createdAt: isoTime,
  sessionCount: z.number(),
  /** The sessions that have all their reviews. */
  doneCount: z.number(),
});
export type LabelQueueRow = z.infer<typeof labelQueueRow>;

export const labelQueue = labelQueueRow.extend({
  /** Everyone who has finished a session, or has one open now. */
  people: z.array(z.object({ person: actor, finished: z.number(), openSessionId: z.string().nullable() })),
});
export type LabelQueue = z.infer<typeof labelQueue>;

export const labelQueueItem = z.object({
  sessionId: z.string(),
  /** False once the session's telemetry is gone. Such a session is dealt to nobody. */
  exists: z.boolean(),
  firstMessage: z.string().nullable(),
  finishedBy: z.array(actor),
  /** What people have answered to the rubric's questions. */
  answers: z.array(score),
});
export type LabelQueueItem = z.infer<typeof labelQueueItem>;

/** What the caller did with the session that they had open. */
export const labelQueueStep = z.object({ finished: id.optional(), skipped: id.optional() });
export type LabelQueueStep = z.infer<typeof labelQueueStep>;
