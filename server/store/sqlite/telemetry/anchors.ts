import type { Anchors, LocatedAnchor, SessionScope } from '../../telemetry-store.js';
import type { Connection } from './connection.js';
import { toCondition } from './filter.js';
import { findSession } from './session-rows.js';

export function traceIdsOf(
  sql: Connection,
  sessionIds: string[],
): { sessionId: string; traceIds: string[] }[] {
  const query = `SELECT t.trace_id FROM fragments f JOIN traces t ON t.id = f.trace
    WHERE f.session = ? ORDER BY t.start_ms, t.id`;
  return sessionIds.flatMap((sessionId) => {
    const id = findSession(sql, sessionId);
    return id === undefined ? [] : { sessionId, traceIds: sql.column<string>(query, id) };
  });
}

export function locate(sql: Connection, anchors: Anchors, scope?: SessionScope): LocatedAnchor[] {
  const { where, values, postFilter } = toCondition(sql, scope ?? { replays: true });
  const matching = (traceId: string, joins: string, ids: string[]) =>
    // The plus keeps SQLite from looping over a filter's whole list of ids for each anchor.
    sql.all<LocatedAnchor & { id: number }>(
      `SELECT s.id, s.session_id AS sessionId, ${traceId} AS traceId, s.start_ms AS startMs
       FROM json_each(?) j ${joins} WHERE ${where.replaceAll('s.id IN', '+s.id IN')}`,
      JSON.stringify([...new Set(ids)]),
      ...values,
    );
  const throughTraces = `CROSS JOIN traces t ON t.trace_id = j.value CROSS JOIN fragments f ON f.trace = t.id
    CROSS JOIN sessions s ON s.id = f.session`;
  return [
    ...matching('NULL', 'CROSS JOIN sessions s ON s.session_id = j.value', anchors.sessionIds),
    ...matching('t.trace_id', throughTraces, anchors.traceIds),
  ].flatMap(({ id, ...located }) => (!postFilter || postFilter(id) ? located : []));
}
