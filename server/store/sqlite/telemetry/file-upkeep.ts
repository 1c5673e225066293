import type { Sql } from '../../sql/sql.js';
import type { FileUpkeep } from '../../sql/telemetry/database.js';
import { readState, writeState } from '../../sql/telemetry/state.js';
import type { Database } from '../database.js';
import { INDEXES } from './search-index.js';

// Background work runs in small steps, one transaction each, so that ingest never waits long.
const PAGES_PER_MERGE = 500;
const PAGES_PER_VACUUM = 2000;
const SCRUB_EXPIRED_MS = 60 * 60_000;

/** Merges a few pages of the full-text indexes, and returns whether there was anything to merge. */
async function mergeIndexes(tx: Sql, which: 'all' | 'overdue'): Promise<boolean> {
  const changes = async () => (await tx.value<number>('SELECT total_changes()')) ?? 0;
  // A negative count starts a merge of all segments. A positive one continues it, or runs the merges that FTS5 finds
  // due.
  const pages = which === 'all' ? -PAGES_PER_MERGE : PAGES_PER_MERGE;
  const before = await changes();
  for (const index of INDEXES) {
    await tx.run(`INSERT INTO ${index} (${index}, rank) VALUES ('merge', CAST(? AS INTEGER))`, pages);
  }
  return (await changes()) - before > INDEXES.length;
}

/** Deleted words stay in a full-text index until their segment is merged, and free pages until the file is shrunk. */
export class SqliteUpkeep implements FileUpkeep {
  #nextScrubOfExpired = 0;
  #shrinking = false;
  #merging = false;
  readonly #db: Database;
  readonly #sql: Sql;

  constructor(db: Database, sql: Sql) {
    this.#db = db;
    this.#sql = sql;
  }

  async scheduleErase(tx: Sql, sessions?: number[]): Promise<void> {
    const isDue = sessions !== undefined || (await readState(tx, 'scrub')) === 'due';
    await writeState(tx, 'scrub', isDue ? 'due' : 'owed');
    if (!sessions) this.#shrinking = this.#merging = true;
  }

  async clearIndexes(tx: Sql): Promise<void> {
    for (const index of INDEXES) await tx.run(`INSERT INTO ${index} (${index}) VALUES ('delete-all')`);
    await writeState(tx, 'scrub', 'due');
  }

  async eraseStep(): Promise<boolean> {
    const sql = this.#sql;
    const scrub = await readState(sql, 'scrub');
    // Retention deletes continuously and a scrub rewrites the whole index, so scrubs for retention are rate-limited.
    if (scrub === 'owed' && Date.now() >= this.#nextScrubOfExpired) {
      this.#nextScrubOfExpired = Date.now() + SCRUB_EXPIRED_MS;
      await writeState(sql, 'scrub', 'due');
    } else if (scrub === 'due' || scrub === 'merging') {
      await sql.transaction(async (tx) => {
        const merged = await mergeIndexes(tx, scrub === 'due' ? 'all' : 'overdue');
        await writeState(tx, 'scrub', merged ? 'merging' : null);
      });
      this.#shrinking = true;
    } else if (this.#shrinking) {
      this.#db.pragma(`incremental_vacuum(${PAGES_PER_VACUUM})`);
      this.#shrinking = (await sql.value<number>('PRAGMA freelist_count')) !== 0;
    } else return false;
    return true;
  }

  async mergeStep(): Promise<boolean> {
    this.#merging &&= await this.#sql.transaction((tx) => mergeIndexes(tx, 'overdue'));
    return this.#merging;
  }

  async checkpoint(): Promise<boolean> {
    return (await this.#sql.get<{ busy: number }>('PRAGMA wal_checkpoint(TRUNCATE)'))?.busy === 0;
  }
}
