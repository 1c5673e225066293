import { DAY_MS } from '../../../src/lib/domain/clock.js';
import type { Settings } from '../../../src/lib/protocol/settings.js';
import type { Sql } from '../../store/sql/sql.js';
import { readCounts, usedBytes } from '../../store/sql/telemetry/counts.js';
import { traceIdsOfSessions } from '../../store/sql/telemetry/membership.js';
import type { DeletedRow } from '../../store/sql/telemetry/record-writes.js';
import {
  looseLogsBefore,
  looseLogsUpTo,
  looseTracesEndedBefore,
  oldestArrival,
  sessionsBegunBy,
  sessionsEndedBefore,
  tracesToTrim,
  type Aged,
} from '../../store/sql/telemetry/retention-rows.js';
import { tracesSetAside } from '../../store/sql/telemetry/set-aside.js';
import { readState, writeState } from '../../store/sql/telemetry/state.js';
import { markAsTrimmed } from '../../store/sql/telemetry/trimmed-sessions.js';
import { MIB } from '../limits.js';
import type { RecordChanges } from './record-changes.js';

const PER_STEP = { sessions: 20, traces: 100, logs: 500, records: 200 };
/**
 * A step of retention by size never reaches past this share of the records, counted from the oldest. A session that
 * goes on beyond it is trimmed that far at once, since every trim assembles it again.
 */
const OLDEST_SHARE = 0.1;

/** One step of retention. It returns how many whole sessions it removed. */
export type Removal = (changes: RecordChanges) => Promise<number>;

async function endedBefore(sql: Sql, beforeMs: number) {
  const sessions = await sessionsEndedBefore(sql, beforeMs, PER_STEP.sessions);
  const traces = await looseTracesEndedBefore(
    sql,
    sessions.at(-1)?.start_ms ?? beforeMs,
    beforeMs,
    PER_STEP.traces,
  );
  return { sessions, traces };
}

const stillAmong = (ids: string[], rows: Aged<string>[]) =>
  ids.filter((id) => rows.some((row) => row.id === id));

/** Removes the oldest few sessions that ended too long ago, and likewise traces and logs that have no session. */
async function byAge(sql: Sql, maxAgeDays: number): Promise<Removal | null> {
  const beforeMs = Date.now() - maxAgeDays * DAY_MS;
  const { sessions, traces } = await endedBefore(sql, beforeMs);
  const logs = await looseLogsBefore(sql, beforeMs, PER_STEP.logs);
  if (sessions.length + traces.length + logs.length === 0) return null;
  // Use one cutoff for all three kinds, so that nothing is deleted while something older remains.
  const cutoff = Math.min(
    sessions[PER_STEP.sessions - 1]?.start_ms ?? Infinity,
    traces[PER_STEP.traces - 1]?.start_ms ?? Infinity,
    logs[PER_STEP.logs - 1]?.start_ms ?? Infinity,
  );
  const reached = <Id>(rows: Aged<Id>[]) => rows.filter((row) => row.start_ms <= cutoff).map(({ id }) => id);
  return async (changes) => {
    const { tx } = changes;
    // Another node may have added to them since they were chosen, so they are locked and then checked again.
    await changes.lockTraces([...(await traceIdsOfSessions(tx.sql, reached(sessions))), ...reached(traces)]);
    await tx.lock('session', reached(sessions));
    const now = await endedBefore(tx.sql, beforeMs);
    const oldSessions = stillAmong(reached(sessions), now.sessions);
    await changes.removeSessions(oldSessions);
    await changes.removeTraces(stillAmong(reached(traces), now.traces));
    await changes.removeLogs(reached(logs));
    return oldSessions.length;
  };
}

/** Removes what these traces received up to `horizon`, and notes it in their sessions. */
async function trim(changes: RecordChanges, traceIds: string[], horizon: number): Promise<void> {
  const { sql } = changes.tx;
  const rows = await changes.lockTraces(traceIds);
  const inferred = new Map<number | null, string | null>(
    rows.map((row) => [row.id, row.inferred_session_id]),
  );
  const records = new Map<string, number>();
  const count = ({ trace, session_id }: DeletedRow) => {
    const owner = session_id ?? inferred.get(trace);
    if (owner != null) records.set(owner, (records.get(owner) ?? 0) + 1);
  };
  // Trimming reads what is left, so a trace that cannot be read goes whole.
  const aside = await tracesSetAside(sql);
  const whole: string[] = [];
  for (const row of rows) {
    if (row.last_arrival <= horizon || aside.has(row.trace_id)) whole.push(row.trace_id);
    else await changes.trimTrace(row, horizon, count);
  }
  await changes.removeTraces(whole, count);
  // The mark of a session that has nothing left goes with it.
  await markAsTrimmed(sql, records);
}

async function bySize(sql: Sql, maxSizeMb: number): Promise<Removal | null> {
  const excess = 1 - (maxSizeMb * MIB) / (await usedBytes(sql));
  const oldest = excess > 0 ? await oldestArrival(sql) : null;
  if (oldest === null) return null;
  const { spans, logs } = await readCounts(sql);
  const horizon = oldest + Math.floor((spans + logs) * OLDEST_SHARE);
  // Scale the step to the excess, so that a small store does not lose many sessions over a few bytes.
  const due = Math.min(
    horizon,
    oldest + Math.min(PER_STEP.records, Math.floor(((spans + logs) * excess) / 2)),
  );

  return async (changes) => {
    const { sql } = changes.tx;
    const sessions = await sessionsBegunBy(sql, due);
    const ids = sessions.map(({ id }) => id);
    await trim(changes, await tracesToTrim(sql, due, horizon, ids), horizon);
    await changes.removeLogs(await looseLogsUpTo(sql, due));
    return sessions.filter(({ last }) => last <= horizon).length;
  };
}

/** Returns the next step of retention, or null when the store is within its limits. */
export async function findExpired(
  sql: Sql,
  { maxAgeDays, maxSizeMb }: NonNullable<Settings['retention']>,
): Promise<Removal | null> {
  // Age comes first, since what it removes may bring the size within its limit.
  return (
    (maxAgeDays === undefined ? null : await byAge(sql, maxAgeDays)) ??
    (maxSizeMb === undefined ? null : await bySize(sql, maxSizeMb))
  );
}

/** Takes the step, and adds what went to the totals that the status reports. */
export async function removeExpired(changes: RecordChanges, removal: Removal): Promise<void> {
  const { sql } = changes.tx;
  const sessions = await removal(changes);
  const before = (await readState(sql, 'removed')) ?? { sessions: 0, spans: 0, logs: 0 };
  await writeState(sql, 'removed', {
    sessions: before.sessions + sessions,
    spans: before.spans - changes.counts.spans,
    logs: before.logs - changes.counts.logs,
    lastAt: new Date().toISOString(),
  });
}
