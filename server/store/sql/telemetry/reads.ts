import type { Pricer, ReadOptions } from '../../../telemetry/index.js';
import type { TelemetryReads } from '../../telemetry-store.js';
import type { Sql } from '../sql.js';
import { sessionsAmong } from './membership.js';
import { createQueries } from './queries.js';
import { sessionReads } from './session-reads.js';
import { findAttributes, findCalls } from './session-records.js';
import { listSets } from './session-sets.js';
import { readStatus } from './status.js';
import { traceReads } from './trace-reads.js';

/** Each read gets the snapshot that it runs in, and then its caller's arguments. */
export type Reads = {
  [Name in keyof TelemetryReads]: (
    sql: Sql,
    ...args: Parameters<TelemetryReads[Name]>
  ) => ReturnType<TelemetryReads[Name]>;
};

export interface ReadContext extends ReadOptions {
  pricer: Pricer;
  /** False for a telemetry store that was opened alone. */
  hasScores: boolean;
}

/** The list and what goes with it. The quick lane is there for these, so they have no budget. */
export const QUERIES = new Set<keyof Reads>(['sessions', 'similar', 'scoreNames', 'sets', 'status']);

/** These keep their caches in the quick lane. When they have many sessions to read, they take turns with the list. */
export const SUMS = new Set<keyof Reads>(['facets', 'overview', 'scoreOverview']);

export function createReads(context: ReadContext): Reads {
  const { pricer, sessionKeys } = context;
  return {
    ...createQueries(context),
    ...sessionReads(pricer),
    ...traceReads,
    calls: (sql, sessionId) => findCalls(sql, sessionId, { sessionKeys }),
    attributes: findAttributes,
    status: readStatus,
    sets: (sql, options) => listSets(sql, options?.withMissing),
    replaySessionIds: (sql) => sql.column('SELECT session_id FROM replay_sessions ORDER BY session_id'),
    async missing(sql, sessionIds) {
      const found = new Set(await sessionsAmong(sql, sessionIds));
      return sessionIds.filter((sessionId) => !found.has(sessionId));
    },
  };
}
