import type { Pricer, ReadOptions } from '../../../telemetry/index.js';
import type { TelemetryReads } from '../../telemetry-store.js';
import type { Sql } from '../sql.js';
import { createQueries } from './queries.js';
import { listSets } from './session-sets.js';
import { readStatus } from './status.js';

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

export function createReads(context: ReadContext): Partial<Reads> {
  return {
    ...createQueries(context),
    status: readStatus,
    sets: (sql, options) => listSets(sql, options?.withMissing),
    replaySessionIds: (sql) => sql.column('SELECT session_id FROM replay_sessions'),
    tracesOfSpans: (sql, spanIds) =>
      sql.all(
        `SELECT p.span_id AS "spanId", t.trace_id AS "traceId" FROM spans p JOIN traces t ON t.id = p.trace
         WHERE p.span_id IN ?`,
        spanIds,
      ),
    async missing(sql, sessionIds) {
      const found = new Set(
        await sql.column('SELECT session_id FROM sessions WHERE session_id IN ?', sessionIds),
      );
      return sessionIds.filter((sessionId) => !found.has(sessionId));
    },
  };
}
