import { toText } from '../../../telemetry/content/values.js';
import type { Connection } from './connection.js';
import { logRows, RecordReader, spanRows, type RecordRow } from './record-rows.js';
import { findSession } from './session-rows.js';
import { TextReader } from './shared-texts.js';
import { compareSpans } from './trace-summary.js';

/** With no keys given, longer values are left out: they are prompts and results, not facts about the session. */
const SHORT_LENGTH = 1000;

/** The earliest value of each of these attributes in a session's records or their resources, as text. */
export function findAttributes(
  sql: Connection,
  sessionId: string,
  keys: string[] | null,
): Record<string, string> {
  const traces = sql.all<{ id: number; trace_id: string; inferred_session_id: string | null }>(
    `SELECT t.id, t.trace_id, t.inferred_session_id FROM fragments f JOIN traces t ON t.id = f.trace
     WHERE f.session = ? ORDER BY t.start_ms`,
    findSession(sql, sessionId) ?? null,
  );
  const reader = new RecordReader(new TextReader(sql));
  const found = new Map<string, string>();
  for (const { id, trace_id, inferred_session_id } of traces) {
    if (keys?.every((key) => found.has(key))) break;
    const isOwn = (row: RecordRow) => (row.session_id ?? inferred_session_id) === sessionId;
    const spans = spanRows(sql, id).flatMap((row) => (isOwn(row) ? reader.span(trace_id, row) : []));
    const logs = logRows(sql, id).flatMap((row) => (isOwn(row) ? reader.log(row) : []));
    for (const { attributes, resource_attributes } of [...spans.sort(compareSpans), ...logs]) {
      for (const key of keys ?? Object.keys({ ...attributes, ...resource_attributes })) {
        const source = [attributes, resource_attributes].find((group) => Object.hasOwn(group, key));
        const text = toText(source?.[key] ?? '');
        if (text !== '' && (keys || text.length <= SHORT_LENGTH) && !found.has(key)) found.set(key, text);
      }
    }
  }
  return Object.fromEntries(found);
}
