// These are separate from the schemas, so that a page can use them without loading zod.

export const MAX_EXPERIMENT_RUNS = 5000;
export const MAX_REPEATS = 20;
export const MAX_CONCURRENCY = 32;
/** Each arm may need a process of its own, so runs with many variants play fewer at a time. */
export const MAX_ARMS_AT_ONCE = 64;
export const MAX_CHECKS = 50;
/** Bounds a check's arguments, its schema, and what it gives a scorer. */
export const MAX_CHECK_JSON_CHARS = 100_000;
export const MAX_ORDERED_TOOLS = 200;
/** Five sessions are too few: one arm or the other wins all five by chance one time in 16, which is over 5%. */
export const FEWEST_SESSIONS_FOR_A_VERDICT = 6;
/** The same for one to eight variants, whose intervals are wider. */
export const FEWEST_SESSIONS_BY_VARIANTS = [FEWEST_SESSIONS_FOR_A_VERDICT, 6, 7, 7, 7, 8, 8, 8];

export const MAX_VOTES_PER_TURN = 20;
/** These two bound one request to assign turns. */
export const MAX_ASSIGNEES = 100;
export const MAX_ASSIGNED_AT_ONCE = 2000;
