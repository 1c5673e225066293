import type { Sql, SqlValue } from '../../sql/sql.js';
import { fromExactText, toExactText, type ExactText } from '../../sql/telemetry/exact-text.js';
import { RESET_TABLES } from '../../sql/telemetry/reset.js';
import { labelKey } from '../../sql/telemetry/sessions.js';
import { readState, writeState } from '../../sql/telemetry/state.js';
import { openDatabase } from '../../sqlite/database.js';
import { sqliteConnection } from '../../sqlite/driver.js';
import { TELEMETRY_SCHEMA } from '../../sqlite/telemetry/migrations.js';
import { hashOfStored, KEYED_APART } from '../../sqlite/telemetry/text-keys.js';
import { copyTables, type RowConverters, type TableCount } from '../copy-tables.js';
import { copySearch } from './search-copy.js';

const TABLES = [
  ...RESET_TABLES.filter((table) => table !== 'record_counts'),
  ...['session_sets', 'set_members', 'replay_sessions', 'replay_traces'],
];

const forPostgres = (stored: SqlValue | undefined) =>
  toExactText('postgres', fromExactText('sqlite', stored as ExactText));

const CONVERTERS: RowConverters = {
  texts: ({ hash, body }) => ({
    hash: (hash as string).startsWith(KEYED_APART) ? hashOfStored(body as ExactText) : hash!,
    body: forPostgres(body),
  }),
  session_labels: ({ value }) => ({ value: labelKey({ dialect: 'postgres' }, value as string) }),
  spans: ({ name }) => ({ name: forPostgres(name) }),
};

const RECOUNT = `INSERT INTO record_counts SELECT 0, s.count, l.count, s.bytes + l.bytes,
    (SELECT coalesce(sum(octet_length(body)), 0) FROM texts)
  FROM (SELECT count(*), coalesce(sum(octet_length(packed)), 0) AS bytes FROM spans) s,
    (SELECT count(*), coalesce(sum(octet_length(packed)), 0) AS bytes FROM logs) l`;

async function copyState(from: Sql, tx: Sql): Promise<void> {
  // What an older release derived is copied as it is. The first node to start upgrades it, as it would have the file.
  for (const name of ['derivedWith', 'rederivation', 'removed'] as const)
    await writeState(tx, name, await readState(from, name));
  await tx.value("SELECT setval('arrivals_id_seq', ?)", (await readState(from, 'arrivals')) || 1);
  await tx.run('DELETE FROM record_counts');
  await tx.run(RECOUNT);
}

/**
 * Copies a `telemetry.db` into PostgreSQL, and returns the counts on both sides. The file is brought up to date first,
 * so pass a working copy. If the copy is cut short, call this again with the same file.
 */
export async function copyTelemetry(path: string, to: Sql): Promise<TableCount[]> {
  const db = openDatabase(path, TELEMETRY_SCHEMA);
  const from = sqliteConnection(db);
  try {
    const counts = await copyTables('Copying telemetry', db, to, TABLES, CONVERTERS);
    counts.push(...(await copySearch(from, to)));
    await to.transaction((tx) => copyState(from, tx));
    return counts;
  } finally {
    await from.close();
  }
}
