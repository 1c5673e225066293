import { dirname } from 'node:path';
import { LRUCache } from 'lru-cache';
import type { Batch } from '../../../../src/lib/protocol/records.js';
import type { Settings } from '../../../../src/lib/protocol/settings.js';
import { createPricer } from '../../../telemetry/index.js';
import { codeOf } from '../../../util/errors.js';
import { measureDisk } from '../../disk-reserve.js';
import type { TelemetryChange } from '../../telemetry-store.js';
import { openDatabase } from '../database.js';
import { Connection } from './connection.js';
import { IngestTransaction, type Derivation } from './ingest-transaction.js';
import { TELEMETRY_SCHEMA } from './migrations.js';
import type { FragmentCache } from './session-writer.js';
import { removeEverything } from './maintenance-steps.js';
import { planRederivation } from './rederivation.js';

const CACHED_FRAGMENT_BYTES = 24 * 1024 * 1024;

const PAGE_BYTES = 8192;
/** A checkpoint grows the file by up to the log's size, so the log may hold only this share of the disk's reserve. */
const LOG_SHARE_OF_RESERVE = 3 / 8;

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

/** The one connection that writes telemetry. Each method is one transaction. */
export class Writer {
  readonly sql: Connection;
  readonly #cache: FragmentCache = new LRUCache({ maxSize: CACHED_FRAGMENT_BYTES });
  #derivation: Derivation | undefined;
  readonly #publish: (change: TelemetryChange) => void;

  constructor(path: string, publish: (change: TelemetryChange) => void) {
    this.#publish = publish;
    const logPages = Math.ceil((measureDisk(dirname(path)).fullReserve * LOG_SHARE_OF_RESERVE) / PAGE_BYTES);
    this.sql = new Connection(
      openDatabase(path, TELEMETRY_SCHEMA, [...PRAGMAS, `wal_autocheckpoint = ${logPages}`]),
    );
  }

  /** Applies new settings, and schedules the sessions built with the old ones to be re-derived. */
  async applySettings(settings: Settings): Promise<void> {
    this.#derivation = {
      sessionKeys: settings.sessionKeys ?? [],
      pricer: await createPricer(settings.prices),
      cache: this.#cache,
    };
    this.transact(() => planRederivation(this.sql, settings));
  }

  transact<Result>(work: () => Result): Result {
    try {
      return this.sql.db.transaction(work).immediate();
    } catch (error) {
      this.#cache.clear();
      throw error;
    }
  }

  changeRecords<Result>(work: (tx: IngestTransaction) => Result): Result {
    const derivation = this.#derivation;
    if (!derivation) throw new Error('The writer has no settings yet');
    const { result, change } = this.transact(() => {
      const tx = new IngestTransaction(this.sql, derivation);
      return { result: work(tx), change: tx.finish() };
    });
    if (change.sessionIds?.length || change.traceIds.length) this.#publish(change);
    return result;
  }

  /** Commits the batches in one transaction, and returns the session ids of each. */
  addAll(batches: Batch[], first?: (tx: IngestTransaction) => void): string[][] {
    const query = `SELECT DISTINCT s.session_id FROM json_each(?) j
      JOIN traces t ON t.trace_id = j.value JOIN fragments f ON f.trace = t.id JOIN sessions s ON s.id = f.session`;
    return this.changeRecords((tx) => {
      first?.(tx);
      return batches.map((batch) => tx.add(batch));
    }).map((traceIds) => this.sql.column<string>(query, JSON.stringify([...traceIds])));
  }

  reset(): void {
    // Overwriting every page would need as much disk space again, so the freed pages are truncated afterwards instead.
    this.sql.db.pragma('secure_delete = FAST');
    try {
      this.transact(() => removeEverything(this.sql));
    } finally {
      this.sql.db.pragma('secure_delete = ON');
    }
    this.#cache.clear();
    this.#publish({ sessionIds: null, traceIds: [], deleted: 'all' });
  }

  /** Runs a deletion. If the write-ahead log has no room for it, this empties the log and tries once more. */
  withRoomInLog(work: () => void): void {
    try {
      work();
    } catch (error) {
      if (!/^SQLITE_(FULL|IOERR)/.test(codeOf(error) ?? '')) throw error;
      this.checkpoint();
      work();
    }
  }

  /** Empties the write-ahead log, which also holds old copies of deleted text. Returns false if a reader blocks it. */
  checkpoint(): boolean {
    return this.sql.get<{ busy: number }>('PRAGMA wal_checkpoint(TRUNCATE)')?.busy === 0;
  }
}
