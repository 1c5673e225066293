import type { Sql } from '../../sql/sql.js';
import type { FileUpkeep } from '../../sql/telemetry/database.js';
import { readState, writeState } from '../../sql/telemetry/state.js';
import type { Database } from '../database.js';
import { eraseSome, isErasureDue, reclaimSome, scheduleErasure } from './search-shards.js';

// Background work runs in small steps, one transaction each, so that ingest never waits long.
const PAGES_PER_VACUUM = 2000;
const SCRUB_EXPIRED_MS = 60 * 60_000;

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

  async scheduleErase(tx: Sql, cause: 'request' | 'retention'): Promise<void> {
    const isDue = cause === 'request' || (await readState(tx, 'scrub')) === 'due';
    await writeState(tx, 'scrub', isDue ? 'due' : 'owed');
    if ((await readState(tx, 'termsScrubAt')) === null)
      await writeState(tx, 'termsScrubAt', Date.now() + SCRUB_EXPIRED_MS);
    if (cause === 'retention') this.#shrinking = this.#merging = true;
  }

  /** Call after emptying the tables. */
  scheduleShrink(): void {
    this.#shrinking = true;
  }

  async eraseStep(): Promise<boolean> {
    const sql = this.#sql;
    const scrub = await readState(sql, 'scrub');
    // Retention deletes continuously, and the index of terms is rewritten whole, so those two are rate-limited.
    const withTerms = Date.now() >= ((await readState(sql, 'termsScrubAt')) ?? Infinity);
    if (scrub === 'due' || withTerms || (scrub === 'owed' && Date.now() >= this.#nextScrubOfExpired)) {
      if (scrub === 'owed') this.#nextScrubOfExpired = Date.now() + SCRUB_EXPIRED_MS;
      await sql.transaction(async (tx) => {
        await scheduleErasure(tx, withTerms);
        await writeState(tx, 'scrub', null);
        if (withTerms) await writeState(tx, 'termsScrubAt', null);
      });
      this.#shrinking = true;
    } else if (await isErasureDue(sql)) {
      await sql.transaction(eraseSome);
      this.#shrinking = true;
    } else if (this.#shrinking) {
      this.#db.pragma(`incremental_vacuum(${PAGES_PER_VACUUM})`);
      this.#shrinking = (await sql.value<number>('PRAGMA freelist_count')) !== 0;
    } else return false;
    return true;
  }

  async mergeStep(): Promise<boolean> {
    this.#merging &&= await this.#sql.transaction(reclaimSome);
    return this.#merging;
  }

  async checkpoint(): Promise<boolean> {
    return (await this.#sql.get<{ busy: number }>('PRAGMA wal_checkpoint(TRUNCATE)'))?.busy === 0;
  }
}
