import { groupBy } from '../../../util/group-by.js';
import type { VisibleSessions } from '../../telemetry-store.js';
import type { Sql } from '../sql.js';
import { previewOf, valueAt } from './previews.js';
import type { Reads } from './reads.js';
import { TraceView, type StoredTrace, type TraceSession } from './trace-view.js';

const COLUMNS = `t.id, t.trace_id, t.name, t.service_name, t.start_time_unix_nano, t.end_time_unix_nano, t.span_count,
  t.error_count, t.untimed_spans, t.inferred_session_id`;

/** Leaves out the traces of which nothing is visible. */
async function viewsOf(sql: Sql, traces: StoredTrace[], visible: VisibleSessions): Promise<TraceView[]> {
  const rows = await sql.all<TraceSession & { trace: number }>(
    `SELECT f.trace, s.id, s.session_id FROM fragments f JOIN sessions s ON s.id = f.session
     WHERE f.trace IN ? ORDER BY s.start_ms, s.session_id`,
    traces.map(({ id }) => id),
  );
  const sessions = groupBy(
    rows.filter(({ session_id }) => visible?.includes(session_id) ?? true),
    ({ trace }) => trace,
  );
  return traces
    .filter(({ id }) => visible === null || sessions.has(id))
    .map((trace) => new TraceView(sql, trace, sessions.get(trace.id) ?? [], visible));
}

async function openTrace(
  sql: Sql,
  traceId: string,
  visible: VisibleSessions,
): Promise<TraceView | undefined> {
  const traces = await sql.all<StoredTrace>(`SELECT ${COLUMNS} FROM traces t WHERE t.trace_id = ?`, traceId);
  return (await viewsOf(sql, traces, visible))[0];
}

const span: Reads['span'] = async (sql, traceId, spanId, visible) =>
  (await openTrace(sql, traceId, visible))?.span(spanId) ?? null;

export const traceReads = {
  async traces(sql, { sessionId, limit, offset }, visible) {
    if (visible && !visible.some((id) => id === sessionId)) return [];
    const [where, ...values] =
      sessionId === undefined
        ? ['']
        : [
            'WHERE t.id IN (SELECT f.trace FROM sessions s JOIN fragments f ON f.session = s.id WHERE s.session_id = ?)',
            sessionId,
          ];
    const query = `SELECT ${COLUMNS} FROM traces t ${where} ORDER BY t.start_ms DESC, t.id DESC LIMIT ? OFFSET ?`;
    const views = await viewsOf(sql, await sql.all(query, ...values, limit, offset), visible);
    const rows = [];
    for (const view of views) rows.push(await view.row());
    return rows;
  },

  trace: async (sql, traceId, visible) => (await openTrace(sql, traceId, visible))?.detail() ?? null,
  outline: async (sql, traceId, visible) => (await openTrace(sql, traceId, visible))?.outline() ?? null,
  tracePreview: async (sql, traceId, visible) => (await openTrace(sql, traceId, visible))?.preview() ?? null,
  span,

  async spanPreview(sql, ...args) {
    const detail = await span(sql, ...args);
    return detail && previewOf(sql, detail);
  },

  async traceValue(sql, traceId, spanId, path, visible) {
    if (spanId !== null) return valueAt(sql, await span(sql, traceId, spanId, visible), path);
    const view = await openTrace(sql, traceId, visible);
    const [field, index, ...inLog] = path;
    if (field !== 'logs') return valueAt(sql, await view?.messages(), path);
    return valueAt(sql, { logs: [await view?.log(Number(index))] }, ['logs', 0, ...inLog]);
  },

  tracesOfSpans: (sql, spanIds) =>
    sql.all(
      `SELECT p.span_id AS "spanId", t.trace_id AS "traceId" FROM spans p JOIN traces t ON t.id = p.trace
       WHERE p.span_id IN ?`,
      spanIds,
    ),
} satisfies Partial<Reads>;
