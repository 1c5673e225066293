import type { Batch } from '../../../../src/lib/protocol/records.js';
import { isFromReplayProgram, readTrace, type ParsedTrace } from '../../../telemetry/index.js';
import type { Connection } from './connection.js';

export function claimTrace(sql: Connection, traceId: string, sessionId: string): void {
  sql.run('INSERT OR IGNORE INTO replay_traces VALUES (?, ?)', traceId, sessionId);
}

const isReplay = (sql: Connection, sessionId: string | null) =>
  sql.value('SELECT 1 FROM replay_sessions WHERE session_id = ?', sessionId) !== undefined;

/**
 * Reads a trace, and keeps a replay's records out of production's sessions. A trace that was started for an arm belongs
 * to that arm. A replay program's other traces become hidden sessions of their own, unless they name an arm's session.
 */
export function readOwnedTrace(
  sql: Connection,
  traceId: string,
  records: Batch,
  sessionKeys: string[],
): ParsedTrace {
  const owner = sql.value<string>('SELECT session_id FROM replay_traces WHERE trace_id = ?', traceId);
  const reading = readTrace(traceId, records, { sessionKeys, owner });
  if (owner !== undefined || !isFromReplayProgram(records)) return reading;
  if (reading.fragments.every(({ sessionId }) => isReplay(sql, sessionId))) return reading;
  const apart = `replay-${traceId}`;
  sql.run('INSERT OR IGNORE INTO replay_sessions VALUES (?)', apart);
  return readTrace(traceId, records, { sessionKeys, owner: apart });
}
