import { dirname } from 'node:path';
import { measureDisk } from '../../disk-reserve.js';
import type { Sql } from '../../sql/sql.js';
import type { TelemetryDatabase } from '../../sql/telemetry/database.js';
import { RESET_TABLES, resetState } from '../../sql/telemetry/reset.js';
import { readState, writeState } from '../../sql/telemetry/state.js';
import { openDatabase } from '../database.js';
import { sqliteConnection } from '../driver.js';
import { SqliteUpkeep } from './file-upkeep.js';
import { TELEMETRY_SCHEMA } from './migrations.js';
import { sqliteTextRows } from './text-rows.js';

const PAGE_BYTES = 8192;
/** A checkpoint grows the file by up to the log's size, so the log may hold only this share of the disk's reserve. */
const LOG_SHARE_OF_RESERVE = 3 / 8;
const IDLE_MS = 5000;

const PRAGMAS = [
  // These two can only be chosen before the first table. Larger pages waste less beside long texts.
  `page_size = ${PAGE_BYTES}`,
  // Lets the file shrink after a deletion.
  'auto_vacuum = INCREMENTAL',
  'secure_delete = ON',
  'temp_store = MEMORY',
  'cache_size = -32000',
  // Only a checkpoint can be blocked, by a reader, and it is retried later.
  'busy_timeout = 50',
];

/** Opens the one connection that writes `telemetry.db`, and brings the file up to date. */
export function openSqliteTelemetry(path: string): TelemetryDatabase {
  const logPages = Math.ceil((measureDisk(dirname(path)).fullReserve * LOG_SHARE_OF_RESERVE) / PAGE_BYTES);
  const db = openDatabase(path, TELEMETRY_SCHEMA, [...PRAGMAS, `wal_autocheckpoint = ${logPages}`]);
  const sql = sqliteConnection(db);
  const file = new SqliteUpkeep(db, sql);
  const lastIds = new Map<string, number>();

  async function lastId(tx: Sql, table: string, count: number): Promise<number> {
    if (table === 'arrivals') {
      const last = (await readState(tx, 'arrivals')) ?? 0;
      await writeState(tx, 'arrivals', last + count);
      return last;
    }
    const last = lastIds.get(table) ?? (await tx.value<number | null>(`SELECT max(id) FROM ${table}`)) ?? 0;
    lastIds.set(table, last + count);
    return last;
  }

  return {
    sql,
    texts: sqliteTextRows(),
    file,
    idleMs: IDLE_MS,
    async newIds(tx, table, count) {
      const last = count === 0 ? 0 : await lastId(tx, table, count);
      return Array.from({ length: count }, (_, at) => last + 1 + at);
    },
    lock: async () => {},
    claimMaintenance: async () => true,
    async clear() {
      // Overwriting every page would need as much disk space again, so the freed pages are truncated afterwards instead.
      db.pragma('secure_delete = FAST');
      try {
        await sql.transaction(async (tx) => {
          for (const table of [...RESET_TABLES, 'text_keys']) await tx.run(`DELETE FROM ${table}`);
          await resetState(tx);
        });
        file.scheduleShrink();
      } finally {
        db.pragma('secure_delete = ON');
      }
    },
    close: () => sql.close(),
  };
}
