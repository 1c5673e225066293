import { AppError } from './errors.js';

export interface ServiceUrls {
  /** PostgreSQL, in place of the SQLite files. By default `LOCKSTEP_DATABASE_URL`. */
  databaseUrl?: string;
  /** Redis, which joins several nodes that share one PostgreSQL database. By default `LOCKSTEP_REDIS_URL`. */
  redisUrl?: string;
}

/** A URL without its user, password and query, for logs and errors. */
export function describeUrl(url: string): string {
  const { protocol, host, pathname } = new URL(url);
  return `${protocol}//${host}${pathname}`;
}

/** The error never quotes the URL, which may hold a password. */
function check(url: string | undefined, name: string, schemes: string[]): string | undefined {
  if (!url) return undefined;
  const parsed = URL.canParse(url) ? new URL(url) : null;
  // An unescaped / ? or # in a password ends the host early, and the rest of the password would be shown as a path.
  const isWhole = parsed && !(parsed.pathname + parsed.search + parsed.hash).includes('@');
  if (isWhole && schemes.some((scheme) => url.startsWith(`${scheme}://`))) return url;
  const form = `${schemes[0]}://user:password@host:port/database`;
  throw new AppError(
    'invalid',
    `Write ${name} as ${form}. Percent-encode any of @ : / ? # % in the password.`,
  );
}

export const databaseUrlFrom = (given: string | undefined): string | undefined =>
  check(given ?? process.env.LOCKSTEP_DATABASE_URL, '--database-url (LOCKSTEP_DATABASE_URL)', [
    'postgres',
    'postgresql',
  ]);

/** Fills in the environment's URLs, and checks them. */
export function serviceUrlsFrom(given: ServiceUrls): ServiceUrls {
  const databaseUrl = databaseUrlFrom(given.databaseUrl);
  const redisUrl = check(
    given.redisUrl ?? process.env.LOCKSTEP_REDIS_URL,
    '--redis-url (LOCKSTEP_REDIS_URL)',
    ['redis', 'rediss'],
  );
  if (redisUrl && !databaseUrl) {
    const advice = 'Also give --database-url (LOCKSTEP_DATABASE_URL), or leave Redis out.';
    throw new AppError(
      'invalid',
      `Redis joins nodes that share PostgreSQL, and SQLite cannot be shared. ${advice}`,
    );
  }
  return { databaseUrl, redisUrl };
}
