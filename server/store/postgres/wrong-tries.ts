import { RateLimiterPostgres } from 'rate-limiter-flexible';
import { WRONG_TRIES, type WrongTries } from '../../cluster/wrong-tries.js';
import type { Sql, SqlValue } from '../sql/sql.js';

/** Counted in PostgreSQL rather than Redis, so that no outage or restart of Redis lifts a limit. */
export function postgresWrongTries(sql: Sql): WrongTries {
  async function query({ text, values }: { text: string; values: SqlValue[] }) {
    const rows = await sql.all(text, ...values);
    return { rows, rowCount: rows.length };
  }
  const limiter = new RateLimiterPostgres({
    ...WRONG_TRIES,
    storeClient: { query },
    storeType: 'pool',
    tableName: 'rate_limits',
    tableCreated: true,
    // The library's own timer cannot be stopped.
    clearExpiredByTimeout: false,
  });
  return {
    get: (key) => limiter.get(key),
    async penalty(key) {
      await sql.run('DELETE FROM rate_limits WHERE expire < ?', Date.now());
      return limiter.penalty(key);
    },
  };
}
