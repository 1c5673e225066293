import type { Settings } from '../../../../src/lib/protocol/settings.js';
import { codeOf } from '../../../util/errors.js';
import { log } from '../../../util/log.js';
import { readState, writeState } from './state.js';
import { mergeIndexes, scrubSome } from './maintenance-steps.js';
import { beginStep, rederiveSome } from './rederivation.js';
import { findExpired, removeExpired } from './retention.js';
import type { Writer } from './writer.js';

const AGE_CHECK_MS = 10 * 60_000;
const SCRUB_EXPIRED_MS = 60 * 60_000;
const PAGES_PER_VACUUM = 2000;

/** Schedules background work: retention, erasing deleted text, and re-deriving. */
export class Maintenance {
  #retention: Settings['retention'];
  #nextAgeCheck = 0;
  #nextScrubOfExpired = 0;
  #shrinking = false;
  #merging = false;
  readonly #writer: Writer;
  readonly #onDiskFull: () => void;

  /** `onDiskFull` is called when removing or erasing fails for lack of space. */
  constructor(writer: Writer, onDiskFull: () => void) {
    this.#onDiskFull = onDiskFull;
    this.#writer = writer;
  }

  applySettings({ retention }: Settings): void {
    this.#retention = retention;
    this.#nextAgeCheck = 0;
  }

  /** Does one short step, and returns whether there was any work. A failed step is retried in the next round. */
  step(): boolean {
    let isRemoving = true;
    try {
      if (this.#expire() || this.erase()) return true;
      isRemoving = false;
      return this.#rederive();
    } catch (err) {
      if (isRemoving && codeOf(err) === 'SQLITE_FULL') this.#onDiskFull();
      log.error({ err }, 'background work on the telemetry database failed');
      return false;
    }
  }

  /** Does one step of erasing deleted text from the file and freeing its space. Returns whether there was any work. */
  erase(): boolean {
    const { sql } = this.#writer;
    const scrub = readState(sql, 'scrub');
    // Retention deletes continuously and a scrub rewrites the whole index, so scrubs for retention are rate-limited.
    if (scrub === 'owed' && Date.now() >= this.#nextScrubOfExpired) {
      this.#nextScrubOfExpired = Date.now() + SCRUB_EXPIRED_MS;
      writeState(sql, 'scrub', 'due');
    } else if (scrub === 'due' || scrub === 'merging') {
      this.#writer.transact(() => scrubSome(sql));
      this.#shrinking = true;
    } else if (this.#shrinking) {
      sql.db.pragma(`incremental_vacuum(${PAGES_PER_VACUUM})`);
      this.#shrinking = sql.value<number>('PRAGMA freelist_count') !== 0;
    } else return false;
    return true;
  }

  #expire(): boolean {
    const { sql } = this.#writer;
    // Merge the indexes first, so that the size check does not count the space of what was just removed.
    this.#merging &&= this.#writer.transact(() => mergeIndexes(sql, 'overdue'));
    if (this.#merging) return true;

    const { maxAgeDays, maxSizeMb } = this.#retention ?? {};
    const checksAge = Date.now() >= this.#nextAgeCheck;
    const expired = findExpired(sql, { maxSizeMb, maxAgeDays: checksAge ? maxAgeDays : undefined });
    if (!expired) {
      if (checksAge) this.#nextAgeCheck = Date.now() + AGE_CHECK_MS;
      return false;
    }
    this.#writer.changeRecords((tx) => {
      removeExpired(tx, expired);
      writeState(sql, 'scrub', readState(sql, 'scrub') === 'due' ? 'due' : 'owed');
    });
    this.#shrinking = this.#merging = true;
    return true;
  }

  #rederive(): boolean {
    const { sql } = this.#writer;
    const before = readState(sql, 'rederivation');
    if (!before) return false;
    const begun = this.#writer.transact(() => beginStep(sql, before));
    try {
      this.#writer.changeRecords((tx) => rederiveSome(tx, begun));
    } catch (err) {
      if (/^SQLITE_(FULL|BUSY|IOERR|CANTOPEN|READONLY)/.test(codeOf(err) ?? '')) {
        // The disk is at fault and not the records, so the attempt does not count.
        writeState(sql, 'rederivation', before);
        throw err;
      }
      log.error({ err }, 'stored telemetry could not be read again');
    }
    return true;
  }
}
