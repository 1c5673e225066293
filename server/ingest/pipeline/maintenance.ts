import type { Settings } from '../../../src/lib/protocol/settings.js';
import { sumSomeHours } from '../../store/sql/telemetry/aggregates/hour-sums.js';
import { progressOf, readState, type Rederivation } from '../../store/sql/telemetry/state.js';
import { codeOf, isOutage } from '../../util/errors.js';
import { log } from '../../util/log.js';
import { startProgress, type Progress } from '../../util/progress.js';
import { beginStep, rederiveSome } from './rederivation.js';
import { findExpired, removeExpired } from './retention.js';
import type { Writer } from './writer.js';

const AGE_CHECK_MS = 10 * 60_000;
const MIN_SHOWN_ROWS = 200;

/** Whether the disk or the connection is at fault, and not the records. */
const isDatabaseFault = (error: unknown): boolean =>
  isOutage(error) || /^SQLITE_(FULL|BUSY|IOERR|CANTOPEN|READONLY)/.test(codeOf(error) ?? '');

/** Schedules background work: retention, erasing deleted text, and re-deriving. One node does it at a time. */
export class Maintenance {
  #retention: Settings['retention'];
  #nextAgeCheck = 0;
  #lastStepWasCut = false;
  #isFailing = false;
  #shown: { total: number; done: number; progress: Progress } | undefined;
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
  async step(): Promise<boolean> {
    const { file } = this.#writer.database;
    let isRemoving = true;
    try {
      // Merging comes first, so that the size check does not count the space of what was just removed.
      let didWork = (await file?.mergeStep()) || (await this.#expire()) || (await file?.eraseStep());
      isRemoving = false;
      didWork ||= (await this.#rederive()) || (await sumSomeHours(this.#writer.database.sql));
      this.#isFailing = false;
      return didWork;
    } catch (err) {
      if (isRemoving && codeOf(err) === 'SQLITE_FULL') this.#onDiskFull();
      if (!this.#isFailing) log.error({ err }, 'background work on the telemetry database failed');
      this.#isFailing = true;
      return false;
    }
  }

  async #expire(): Promise<boolean> {
    const { database } = this.#writer;
    const { maxAgeDays, maxSizeMb } = this.#retention ?? {};
    const checksAge = Date.now() >= this.#nextAgeCheck;
    const limits = { maxSizeMb, maxAgeDays: checksAge ? maxAgeDays : undefined };
    const expired = await findExpired(database.sql, limits);
    if (!expired) {
      if (checksAge) this.#nextAgeCheck = Date.now() + AGE_CHECK_MS;
      return false;
    }
    const { result } = await this.#writer.changeRecords(async (changes) => {
      const { sql } = changes.tx;
      if (!(await database.claimMaintenance(sql))) return false;
      await removeExpired(changes, expired);
      await database.file?.scheduleErase(sql, 'retention');
      return true;
    });
    return result;
  }

  async #rederive(): Promise<boolean> {
    const { database } = this.#writer;
    const before = await readState(database.sql, 'rederivation');
    if (!before) return false;
    const isOurs = await database.sql.transaction(async (tx) => {
      if (!(await database.claimMaintenance(tx))) return false;
      await beginStep(tx, this.#lastStepWasCut);
      return true;
    });
    if (!isOurs) return false;
    this.#lastStepWasCut = false;
    try {
      const { result: left } = await this.#writer.changeRecords(async (changes) =>
        (await database.claimMaintenance(changes.tx.sql)) ? rederiveSome(changes) : before,
      );
      this.#report(before, left);
    } catch (err) {
      this.#lastStepWasCut = isDatabaseFault(err);
      if (this.#lastStepWasCut) throw err;
      log.error({ err }, 'stored telemetry could not be read again');
    }
    return true;
  }

  /** Shows the progress in the terminal, unless the work is over in a moment. */
  #report(before: Rederivation, left: Rederivation | null): void {
    const { done, total } = progressOf(before);
    const now = left ? progressOf(left).done : total;
    if (this.#shown?.total !== total || done < this.#shown.done) {
      this.#shown = undefined;
      if (total - done < MIN_SHOWN_ROWS) return;
      const title = before.isUpgrade ? 'Upgrading stored telemetry' : 'Reading stored telemetry again';
      this.#shown = { total, done, progress: startProgress(title, total, 'items', done) };
    }
    this.#shown.progress.add(now - this.#shown.done);
    this.#shown.done = now;
  }
}
