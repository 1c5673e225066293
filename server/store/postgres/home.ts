import { AppError } from '../../util/errors.js';
import type { Home } from '../backend.js';
import type { Sql } from '../sql/sql.js';

/**
 * What a restore changes. Loading a dump makes new tables, often in another database or server. Recovering to a point
 * in time, or promoting a standby, starts a new timeline. A snapshot of the disk changes none of these.
 */
const IDENTITY = [
  "SELECT 'home'::regclass::oid::text",
  'SELECT oid::text FROM pg_database WHERE datname = current_database()',
  'SELECT system_identifier::text FROM pg_control_system()',
  'SELECT left(pg_walfile_name(pg_current_wal_lsn()), 8)',
];

/** Stands for the identity of a database that was filled from a data folder. */
export const MIGRATED = 'migrated';

/** A hosted server may withhold some of these functions. */
function ignoreRefusal(error: unknown): undefined {
  if (error instanceof AppError) throw error;
}

export const setHome = (sql: Sql, identity: string): Promise<void> =>
  sql.insert(
    'home (id, identity)',
    [[1, identity]],
    '(id) DO UPDATE SET identity = excluded.identity WHERE home.identity <> excluded.identity',
  );

export function postgresHome(sql: Sql): Home {
  async function identity(): Promise<string> {
    const parts = [];
    for (const query of IDENTITY) parts.push(await sql.value<string>(query).catch(ignoreRefusal));
    return parts.join('/');
  }
  return {
    async isCopy() {
      const stored = await sql.value<string>('SELECT identity FROM home');
      return stored !== undefined && stored !== (await identity());
    },
    mark: async () => setHome(sql, await identity()),
  };
}
