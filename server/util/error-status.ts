import { codeOf, AppError, messageOf, type ErrorKind } from './errors.js';
import { log } from './log.js';

const STATUS: Record<ErrorKind, number> = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  too_large: 413,
  too_fast: 429,
  unavailable: 503,
};

/** The HTTP status and message to answer an error with. An unexpected error is logged, and its text withheld. */
export function describeError(error: unknown): { status: number; message: string } {
  if (error instanceof AppError) return { status: STATUS[error.kind], message: error.message };
  if (/^(SQLITE_(FULL|BUSY|IOERR)|ENOSPC)/.test(codeOf(error) ?? '')) {
    return { status: 503, message: `Nothing was saved (${messageOf(error)}). Check the disk, then retry.` };
  }
  if (/^(SQLITE_CONSTRAINT_FOREIGNKEY|23503)$/.test(codeOf(error) ?? '')) {
    return { status: 409, message: 'Nothing was saved, because what it belongs to has just been deleted.' };
  }
  // Express and its body parser mark the client's mistakes with a status.
  const status = error instanceof Error && 'status' in error ? Number(error.status) : 500;
  if (status >= 400 && status < 500) return { status, message: messageOf(error) };
  log.error({ err: error }, 'a request failed');
  return { status: 500, message: 'Lockstep failed on this request. Its log has the cause.' };
}
