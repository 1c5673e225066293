// These are separate from the schemas, so that a page can use them without loading zod.

export const MAX_CASES = 10_000;
export const MAX_CASE_MESSAGES = 10_000;
export const MAX_DATASET_NAME = 200;
export const MAX_NOTE_LENGTH = 10_000;
export const MAX_CORRECTION_LENGTH = 20_000;
