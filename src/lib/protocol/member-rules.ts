// Apart from the schemas, so that pages can use these without loading zod.

export const MIN_PASSWORD_LENGTH = 8;
export const MAX_PASSWORD_LENGTH = 1024;

export const LOGIN_DAYS = 30;
export const INVITE_DAYS = 7;
export const RESET_HOURS = 24;
