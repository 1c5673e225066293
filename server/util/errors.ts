export type ErrorKind =
  | 'invalid'
  | 'unauthenticated'
  | 'forbidden'
  | 'not_found'
  | 'conflict'
  | 'too_large'
  | 'too_fast'
  | 'unavailable';

/** An expected failure whose message is written for the user. Anything else thrown is a bug. */
export class AppError extends Error {
  // Programs that use Lockstep as a library may test this name, so it does not follow the class's.
  override name = 'Fault';

  constructor(
    readonly kind: ErrorKind,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

const OUTAGE = 'LOCKSTEP_OUTAGE';

/** A part of Lockstep itself is away for now: its database, its bus or another node. The same work may succeed later. */
export class Outage extends AppError {
  readonly code = OUTAGE;

  constructor(message: string, options?: ErrorOptions) {
    super('unavailable', message, options);
  }
}

/** Goes by the code, since an error that crossed from another thread or node has lost its class. */
export const isOutage = (error: unknown): boolean => codeOf(error) === OUTAGE;

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error ? String(error.code) : undefined;
}

/** Returns `value`, or throws a `not_found` error that names `what`. */
export function found<T>(value: T | null | undefined, what: string): T {
  if (value == null) throw new AppError('not_found', `There is no ${what}.`);
  return value;
}
