import { prepareBatch } from '../../server/ingest/pipeline/prepared.js';
import { Writer } from '../../server/ingest/pipeline/writer.js';
import { openSqliteTelemetry } from '../../server/store/sqlite/telemetry/database.js';
import type { Batch } from '../../src/lib/protocol/records.js';
import type { Settings } from '../../src/lib/protocol/settings.js';

/** The pipeline on this thread, with no workers and no background work. `database` is a path or an open database. */
export async function openWriter(database: string | Writer['database'], settings: Settings = {}) {
  const writer = new Writer(
    typeof database === 'string' ? openSqliteTelemetry(database) : database,
    () => {},
  );
  await writer.applySettings(settings);
  const options = { sessionKeys: settings.sessionKeys ?? [] };
  return {
    writer,
    sql: writer.database.sql,
    /** Commits the batches together, and returns the session ids of each. */
    async add(...batches: Batch[]) {
      const prepared = batches.map((batch) => prepareBatch(batch, options));
      return (await writer.changeRecords((changes) => changes.add(prepared))).sessionIds;
    },
    close: () => writer.database.close(),
  };
}
