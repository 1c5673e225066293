// Kept apart from the schemas, so that pages can use these values without loading zod.

export const MAX_SCORE_NAME_LENGTH = 200;
export const MAX_SCORE_LABEL_LENGTH = 500;
export const MAX_SCORE_COMMENT_LENGTH = 100_000;
/** Scores in one API request, sessions in one bulk label, and sessions in one queue. */
export const MAX_SCORES_AT_ONCE = 10_000;
export const MAX_SCORE_FILTERS = 20;
export const MAX_RUBRIC_QUESTIONS = 20;
export const MAX_RUBRIC_CHOICES = 9;
export const MAX_GUIDANCE_LENGTH = 2000;
export const MAX_REVIEWS_PER_SESSION = 10;

/** The name of thumbs, whose values are `up` and `down`. */
export const FEEDBACK = 'feedback';
/** The name of free labels, from people and from comments. It is the one name that a person can give several values. */
export const FREE_LABEL = 'label';
