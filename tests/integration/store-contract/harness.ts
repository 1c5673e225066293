import type { Batch } from '../../../src/lib/protocol/records.js';
import type { Settings } from '../../../src/lib/protocol/settings.js';
import { sessionQuery, type SessionQuery } from '../../../src/lib/protocol/telemetry.js';
import type { TelemetryStore } from '../../../server/store/telemetry-store.js';

/** What the contract needs of an implementation. Each test starts with an empty store and no settings. */
export interface Harness {
  readonly store: TelemetryStore;
  configure(settings: Settings): void;
  /** Closes the store and opens it again, under `settings` if given. */
  reopen(settings?: Settings): Promise<void>;
}

export const list = (store: TelemetryStore, query: Partial<SessionQuery> = {}) =>
  store.sessions({ ...sessionQuery.parse({}), ...query });

export const listIds = async (store: TelemetryStore, query: Partial<SessionQuery> = {}) =>
  (await list(store, query)).map((row) => row.session_id);

export async function allRecords(store: TelemetryStore, sessionIds?: string[]): Promise<Batch> {
  const all: Batch = { spans: [], logs: [] };
  for await (const { spans, logs } of store.records(sessionIds)) {
    all.spans.push(...spans);
    all.logs.push(...logs);
  }
  return all;
}
