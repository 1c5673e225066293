import { stringifyJson } from '../../../../src/lib/domain/json.js';
import type { Batch, Span } from '../../../../src/lib/protocol/records.js';
import type { Settings } from '../../../../src/lib/protocol/settings.js';
import { IMPORTED } from '../../../telemetry/request/imported.js';
import {
  IMPORTED_VERSION,
  type ImportedPart,
  type ImportedVersion,
  type ImportOutcome,
} from '../../imported.js';
import { toMs, type Connection } from './connection.js';
import type { IngestTransaction } from './ingest-transaction.js';
import { RecordReader, type SpanRow } from './record-rows.js';
import { DAY_MS, MEGABYTE } from './retention.js';
import { TextReader } from './shared-texts.js';

type Row = SpanRow & { trace: number; trace_id: string };
export type Replacement = Pick<ImportOutcome, 'replaced' | 'conflicts'>;

/** The turns that one earlier import gave a session. */
interface StoredVersion {
  revision: string;
  rows: Row[];
  isDated: boolean;
}

function storedVersions(sql: Connection, records: RecordReader, sessionId: string): StoredVersion[] {
  const roots = sql.all<Row>(
    `SELECT p.*, t.trace_id FROM sessions s JOIN fragments f ON f.session = s.id JOIN traces t ON t.id = f.trace
     JOIN spans p ON p.trace = t.id WHERE s.session_id = ? AND p.parent_span_id IS NULL`,
    sessionId,
  );
  const versions = new Map<string, StoredVersion>();
  for (const row of roots.filter(({ origin }) => records.origin(origin).scope.name === IMPORTED.scope)) {
    const { attributes } = records.span(row.trace_id, row);
    const revision = String(attributes[IMPORTED_VERSION.revision] ?? '');
    const version = versions.get(revision) ?? {
      revision,
      rows: [],
      isDated: IMPORTED_VERSION.dated in attributes,
    };
    versions.set(revision, version);
    version.rows.push(row);
  }
  return [...versions.values()];
}

/** A part from another time, such as the next day's log, continues a conversation. Anything else is an edit of it. */
function isEditOf(
  { revision, rows, isDated }: StoredVersion,
  { period, firstTraceId }: ImportedVersion,
): boolean {
  // Releases up to 0.3.0 marked neither a revision nor whether the times were the file's, so they may be.
  const isUndated = !isDated && revision !== '';
  if (!period || isUndated || rows.some(({ trace_id }) => trace_id === firstTraceId)) return true;
  return (
    rows.some((row) => Math.floor(toMs(row.start_time_unix_nano)) <= period[1]) &&
    rows.some((row) => toMs(row.end_time_unix_nano) >= period[0])
  );
}

const contentOf = ({ name, parent_span_id, status_code, attributes }: Span) =>
  stringifyJson([
    name,
    parent_span_id,
    status_code,
    Object.entries(attributes).sort(([a], [b]) => (a < b ? -1 : 1)),
  ]);

/** What was received as telemetry is never replaced, and neither is an export by one that has less. */
const mayReplace = (stored: Span, span: Span) =>
  [stored, span].every(({ scope }) => scope.name.endsWith(IMPORTED_VERSION.exportSuffix)) &&
  Object.keys(span.attributes).length >= Object.keys(stored.attributes).length;

/** Removes what earlier imports stored and this batch replaces. Call it before adding to the transaction. */
export function removeReplaced(tx: IngestTransaction, { spans }: Batch, part: ImportedPart): Replacement {
  const { sql } = tx;
  const records = new RecordReader(new TextReader(sql));
  const replaced = new Set<string>();
  let conflicts = 0;

  // Redaction may have changed a session's id, so it is read from the spans.
  const sessionOf = new Map(spans.map((span) => [span.trace_id, span.attributes['gen_ai.conversation.id']]));
  const bySession = new Map<string, ImportedVersion[]>();
  for (const version of part.versions) {
    const sessionId = String(sessionOf.get(version.firstTraceId) ?? version.sessionId);
    bySession.set(sessionId, [...(bySession.get(sessionId) ?? []), version]);
  }
  const keep = new Set(part.keep);
  const traces: Row[] = [];
  for (const [sessionId, versions] of bySession) {
    const stored = storedVersions(sql, records, sessionId);
    const stale = stored.filter(
      (old) => !keep.has(old.revision) && versions.some((version) => isEditOf(old, version)),
    );
    if (stale.length > 0) replaced.add(sessionId);
    for (const { rows } of stale) for (const row of rows) traces.push(row);
  }

  const changed = new Map<number, Row[]>();
  for (const span of spans.filter(({ scope }) => scope.name !== IMPORTED.scope)) {
    const row = sql.get<Row & { inferred_session_id: string | null }>(
      `SELECT p.*, t.trace_id, t.inferred_session_id FROM traces t JOIN spans p ON p.trace = t.id
       WHERE t.trace_id = ? AND p.span_id = ?`,
      span.trace_id,
      span.span_id,
    );
    const stored = row && records.span(row.trace_id, row);
    if (!stored || contentOf(stored) === contentOf(span)) continue;
    if (mayReplace(stored, span)) {
      if (!changed.has(row.trace)) changed.set(row.trace, []);
      changed.get(row.trace)?.push(row);
      const sessionId = row.session_id ?? row.inferred_session_id;
      if (sessionId !== null) replaced.add(sessionId);
    } else conflicts++;
  }

  for (const [trace, rows] of changed)
    tx.removeSpans(
      trace,
      rows.map(({ span_id }) => span_id),
    );
  for (const { trace, trace_id } of traces) tx.removeTrace(trace, trace_id);
  for (const [row] of changed.values()) if (row) tx.rederiveTrace(row.trace_id);
  return { replaced: [...replaced], conflicts };
}

/** The state of the sessions that were just imported, and what retention is about to do to them. */
export function importedState(
  sql: Connection,
  sessionIds: string[],
  { maxAgeDays, maxSizeMb }: Settings['retention'] = {},
): Omit<ImportOutcome, keyof Replacement> {
  const where = (condition: string, value: number) =>
    sql.column<string>(
      `SELECT session_id FROM sessions WHERE session_id IN (SELECT value FROM json_each(?)) AND ${condition}`,
      JSON.stringify(sessionIds),
      value,
    );
  const expired = maxAgeDays === undefined ? [] : where('+end_ms < ?', Date.now() - maxAgeDays * DAY_MS);
  const isOverSize = maxSizeMb !== undefined && sql.usedBytes() > maxSizeMb * MEGABYTE;
  return {
    withoutTurns: where('+turn_count = ?', 0),
    expired,
    maxAgeDays,
    exceededSizeMb: isOverSize ? maxSizeMb : undefined,
  };
}
