import type { Settings } from '../../../src/lib/protocol/settings.js';
import type { TelemetryDatabase } from '../../store/sql/telemetry/database.js';
import { hasSession } from '../../store/sql/telemetry/membership.js';
import type { Sql } from '../../store/sql/sql.js';
import { TextWriter } from '../../store/sql/telemetry/texts.js';
import type { TelemetryChange } from '../../store/telemetry-store.js';
import { createPricer, type Pricer } from '../../telemetry/index.js';
import { codeOf } from '../../util/errors.js';
import { RecordChanges } from './record-changes.js';
import { planRederivation } from './rederivation.js';
import { createSessionStage } from './session-stage.js';
import type { IngestTransaction, Stages } from './stages.js';
import { traceStage } from './trace-stage.js';

/** Runs the pipeline's transactions, one at a time. Each method is one transaction. */
export class Writer {
  readonly #stages: Stages = { traces: traceStage, sessions: createSessionStage() };
  #applied: { settings: Settings; pricer: Pricer } | undefined;
  readonly #publish: (change: TelemetryChange) => void;

  constructor(
    readonly database: TelemetryDatabase,
    publish: (change: TelemetryChange) => void,
  ) {
    this.#publish = publish;
  }

  /** Applies new settings, and schedules the sessions built with the old ones to be re-derived. */
  async applySettings(settings: Settings): Promise<void> {
    const pricer = await createPricer(settings.prices);
    await this.database.sql.transaction((tx) => planRederivation(tx, settings, this.#applied?.settings));
    this.#applied = { settings, pricer };
    this.#forget();
  }

  async transact<Result>(work: (tx: IngestTransaction) => Promise<Result>): Promise<Result> {
    let attempts = 0;
    try {
      return await this.database.sql.transaction((sql) => {
        if (attempts++ > 0) this.#forget();
        return work(this.#transactionOn(sql));
      });
    } catch (error) {
      this.#forget();
      throw error;
    }
  }

  /** Commits what `work` does to records, with all that follows from it. `sessionIds` has those of each added batch. */
  async changeRecords<Result>(
    work: (changes: RecordChanges) => Promise<Result>,
  ): Promise<{ result: Result; sessionIds: string[][] }> {
    const { change, ...outcome } = await this.transact(async (tx) => {
      const changes = new RecordChanges(tx, this.#stages);
      return { result: await work(changes), ...(await changes.finish()) };
    });
    if (change.sessionIds?.length || change.traceIds.length) this.#publish(change);
    return outcome;
  }

  /** Returns whether the session existed. */
  async deleteSession(sessionId: string): Promise<boolean> {
    if (!(await hasSession(this.database.sql, sessionId))) return false;
    await this.#withRoomInLog(() =>
      this.changeRecords(async (changes) => {
        await changes.removeSessions([sessionId]);
        await this.database.file?.scheduleErase(changes.tx.sql, 'request');
      }),
    );
    return true;
  }

  async reset(): Promise<void> {
    await this.#withRoomInLog(() => this.database.clear());
    this.#forget();
    this.#publish({ sessionIds: null, traceIds: [], deleted: 'all' });
  }

  /** Runs a deletion. If the write-ahead log has no room for it, this empties the log and tries once more. */
  async #withRoomInLog(work: () => Promise<unknown>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (!/^SQLITE_(FULL|IOERR)/.test(codeOf(error) ?? '')) throw error;
      await this.database.file?.checkpoint();
      await work();
    }
  }

  #transactionOn(sql: Sql): IngestTransaction {
    if (!this.#applied) throw new Error('The writer has no settings yet');
    const { database } = this;
    const newIds = (table: string, count: number) => database.newIds(sql, table, count);
    return {
      sql,
      newIds,
      texts: new TextWriter(sql, database.texts, (count) => newIds('texts', count)),
      lock: (kind, names) => database.lock(sql, kind, names),
      sessionKeys: this.#applied.settings.sessionKeys ?? [],
      pricer: this.#applied.pricer,
    };
  }

  #forget(): void {
    this.database.texts.forget?.();
    this.#stages.sessions.forget();
  }
}
