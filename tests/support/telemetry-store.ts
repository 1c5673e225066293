import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Channel } from '../../server/util/channel.js';
import { openTelemetryStore } from '../../server/ingest/pipeline/open.js';
import type { TelemetryStore } from '../../server/store/telemetry-store.js';
import type { Settings } from '../../src/lib/protocol/settings.js';
import { DataFolder } from '../../server/store/data-folder.js';
import { openStores } from '../../server/store/open-stores.js';
import type { Sql } from '../../server/store/sql/sql.js';
import { Sqlite } from '../../server/store/sqlite/database.js';
import { sqliteConnection } from '../../server/store/sqlite/driver.js';
import { connectTo, dropDatabaseOf, ON_POSTGRES, servicesFor } from './database.js';

/**
 * A telemetry store with settings that a test can change. It is a SQLite file in a scratch folder, or a database of its
 * own if `LOCKSTEP_TEST_DATABASE_URL` names a PostgreSQL server and the test is not about SQLite.
 */
export class ScratchStore {
  readonly folder = mkdtempSync(join(tmpdir(), 'lockstep-'));
  readonly path = join(this.folder, 'telemetry.db');
  readonly #settings = { current: {} as Settings, changes: new Channel<Settings>() };
  store!: TelemetryStore;

  constructor(readonly backEnd: 'any' | 'sqlite' = 'any') {}

  configure(settings: Settings) {
    this.#settings.current = settings;
    this.#settings.changes.publish(settings);
  }

  async reopen(settings = this.#settings.current) {
    await this.store?.close();
    this.#settings.current = settings;
    const { databaseUrl: url } = this.backEnd === 'any' ? await servicesFor(this.folder) : {};
    // Without `reviewPath` the SQLite store has no scores. On PostgreSQL it expects their tables.
    if (url) await (await openStores({ folder: DataFolder.at(this.folder), databaseUrl: url })).close();
    this.store = await openTelemetryStore({
      source: url ? { url } : { path: this.path },
      settings: this.#settings,
    });
  }

  /** Reads the tables through a connection of its own. */
  async inspect(look: (sql: Sql) => Promise<void>) {
    const isShared = ON_POSTGRES && this.backEnd === 'any';
    const sql = isShared ? await connectTo(this.folder) : sqliteConnection(new Sqlite(this.path));
    await look(sql).finally(() => sql.close());
  }

  async dispose() {
    await this.store?.close();
    await dropDatabaseOf(this.folder);
    rmSync(this.folder, { recursive: true, force: true });
  }
}
