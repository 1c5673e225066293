// Apart from the schemas, so that pages can use these without loading zod.
import type { KeyScope, Permission } from './access.js';

export const MIN_PASSWORD_LENGTH = 8;
export const MAX_PASSWORD_LENGTH = 1024;

/** A key would be useless to a maker who lacks this, so it is refused. */
export const NEEDED_FOR_KEY: Record<KeyScope, Permission> = {
  read: 'browse',
  write: 'replay',
  ingest: 'ingest',
};

export const LOGIN_DAYS = 30;
export const INVITE_DAYS = 7;
export const RESET_HOURS = 24;
