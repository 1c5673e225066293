import type { TelemetryStatus } from '../../../../src/lib/protocol/telemetry.js';
import type { Sql } from '../sql.js';
import { readCounts, usedBytes } from './counts.js';
import { reportSetAside } from './set-aside.js';
import { progressOf, readState } from './state.js';
import { countTrimmed } from './trimmed-sessions.js';

export async function readStatus(sql: Sql): Promise<TelemetryStatus> {
  const rederivation = await readState(sql, 'rederivation');
  const setAside = await reportSetAside(sql);
  const removed = await readState(sql, 'removed');
  const { spans, logs } = await readCounts(sql);
  return {
    sessions: (await sql.value<number>('SELECT count(*) FROM sessions')) ?? 0,
    spans,
    logs,
    bytes: await usedBytes(sql),
    rederiving: rederivation && {
      ...progressOf(rederivation),
      ...(rederivation.isUpgrade && { upgrade: true }),
    },
    ...(setAside && { setAside }),
    ...(removed && { removed: { ...removed, trimmedSessions: await countTrimmed(sql) } }),
  };
}
