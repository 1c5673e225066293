// Apart from the schemas, so that a page can use these without loading zod.

export const MAX_EXPERIMENT_RUNS = 5000;
export const MAX_REPEATS = 20;
export const MAX_CONCURRENCY = 32;
export const MAX_CHECKS = 50;
/** Five wins of five happen by chance one time in 16, counting five losses too. */
export const FEWEST_SESSIONS_FOR_A_VERDICT = 6;
