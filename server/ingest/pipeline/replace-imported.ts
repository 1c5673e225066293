import { DAY_MS } from '../../../src/lib/domain/clock.js';
import { stringifyJson } from '../../../src/lib/domain/json.js';
import type { Span } from '../../../src/lib/protocol/records.js';
import type { Settings } from '../../../src/lib/protocol/settings.js';
import {
  IMPORTED_VERSION,
  type ImportedPart,
  type ImportedVersion,
  type ImportOutcome,
} from '../../store/imported.js';
import type { Sql } from '../../store/sql/sql.js';
import { usedBytes } from '../../store/sql/telemetry/counts.js';
import { rootSpansOf, sessionExtents, type RootRow } from '../../store/sql/telemetry/imported-rows.js';
import { findSpans, type SpanKey, type StoredTraceRow } from '../../store/sql/telemetry/record-writes.js';
import { readSpans } from '../../store/sql/telemetry/records.js';
import { sessionOf } from '../../store/sql/telemetry/trace-records.js';
import { IMPORTED } from '../../telemetry/request/imported.js';
import { toMs } from '../../telemetry/time.js';
import { groupBy } from '../../util/group-by.js';
import { MIB } from '../limits.js';
import { unpackSpan, type PreparedBatch, type PreparedSpan } from './prepared.js';
import type { RecordChanges } from './record-changes.js';

export type Replacement = Pick<ImportOutcome, 'replaced' | 'conflicts'>;

/** The turns that one earlier import gave a session. */
interface StoredVersion {
  sessionId: string;
  revision: string;
  rows: RootRow[];
  isDated: boolean;
}

async function storedVersions(sql: Sql, sessionIds: string[]): Promise<StoredVersion[]> {
  const versions = new Map<string, StoredVersion>();
  const roots = await rootSpansOf(sql, sessionIds);
  for await (const [{ scope, attributes }, row] of readSpans(sql, roots, (row) => row.trace_id)) {
    if (scope.name !== IMPORTED.scope) continue;
    const revision = String(attributes[IMPORTED_VERSION.revision] ?? '');
    const key = JSON.stringify([row.owner, revision]);
    const isDated = IMPORTED_VERSION.dated in attributes;
    if (!versions.has(key)) versions.set(key, { sessionId: row.owner, revision, rows: [], isDated });
    versions.get(key)!.rows.push(row);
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

/** The earlier imports of the conversations that begin in this batch. */
async function staleVersions(
  sql: Sql,
  { spans }: PreparedBatch,
  part: ImportedPart,
): Promise<StoredVersion[]> {
  const spanOf = new Map(spans.map((span) => [span.trace_id, span]));
  // Redaction may have changed a session's id, so it is read from the spans.
  const bySession = groupBy(part.versions, ({ firstTraceId, sessionId }) => {
    const span = spanOf.get(firstTraceId);
    return String((span && unpackSpan(span).attributes['gen_ai.conversation.id']) ?? sessionId);
  });
  if (bySession.size === 0) return [];
  const keep = new Set(part.keep);
  return (await storedVersions(sql, [...bySession.keys()])).filter(
    (old) =>
      !keep.has(old.revision) && bySession.get(old.sessionId)?.some((version) => isEditOf(old, version)),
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
export async function removeReplaced(
  changes: RecordChanges,
  batch: PreparedBatch,
  part: ImportedPart,
): Promise<Replacement> {
  const { sql } = changes.tx;
  const traces = await changes.lockTraces(batch.spans.map(({ trace_id }) => trace_id));
  const stale = await staleVersions(sql, batch, part);
  const replaced = new Set(stale.map(({ sessionId }) => sessionId));

  const byTraceId = groupBy(batch.spans, ({ trace_id }) => trace_id);
  const sent = new Map<string, { trace: StoredTraceRow; spans: PreparedSpan[] }>();
  const keys: SpanKey[] = [];
  for (const trace of traces) {
    for (const [spanId, spans] of groupBy(byTraceId.get(trace.trace_id) ?? [], ({ span_id }) => span_id)) {
      keys.push([trace.id, spanId]);
      sent.set(`${trace.id} ${spanId}`, { trace, spans });
    }
  }
  let conflicts = 0;
  const changed: { trace: StoredTraceRow; spanId: string }[] = [];
  for await (const [stored, row] of readSpans(sql, await findSpans(sql, keys), () => '')) {
    const { trace, spans } = sent.get(`${row.trace} ${row.span_id}`)!;
    for (const span of spans.map(unpackSpan)) {
      if (span.scope.name === IMPORTED.scope || contentOf(stored) === contentOf(span)) continue;
      if (mayReplace(stored, span)) {
        changed.push({ trace, spanId: row.span_id });
        const sessionId = sessionOf(trace, row);
        if (sessionId !== null) replaced.add(sessionId);
      } else conflicts++;
    }
  }

  for (const [trace, spans] of groupBy(changed, ({ trace }) => trace)) {
    await changes.removeSpans(
      trace,
      spans.map(({ spanId }) => spanId),
    );
  }
  await changes.removeTraces(stale.flatMap(({ rows }) => rows.map(({ trace_id }) => trace_id)));
  return { replaced: [...replaced], conflicts };
}

/** The state of the sessions that were just imported, and what retention is about to do to them. */
export async function importedState(
  sql: Sql,
  sessionIds: string[],
  { maxAgeDays, maxSizeMb }: Settings['retention'] = {},
): Promise<Omit<ImportOutcome, keyof Replacement>> {
  const sessions = await sessionExtents(sql, sessionIds);
  const idsOf = (rows: typeof sessions) => rows.map(({ session_id }) => session_id);
  const keptFromMs = Date.now() - (maxAgeDays ?? Infinity) * DAY_MS;
  const isOverSize = maxSizeMb !== undefined && (await usedBytes(sql)) > maxSizeMb * MIB;
  return {
    withoutTurns: idsOf(sessions.filter(({ turn_count }) => turn_count === 0)),
    expired: idsOf(sessions.filter(({ end_ms }) => end_ms < keptFromMs)),
    maxAgeDays,
    exceededSizeMb: isOverSize ? maxSizeMb : undefined,
  };
}
