import type { Batch, LogRecord, Span } from '../../../../src/lib/protocol/records.js';
import type { RecordedCall } from '../../../../src/lib/protocol/request.js';
import { toText } from '../../../telemetry/content/values.js';
import { readCalls, type ReadOptions } from '../../../telemetry/index.js';
import { compareSpans } from '../../../telemetry/trace/summary.js';
import { groupBy } from '../../../util/group-by.js';
import type { Sql } from '../sql.js';
import { textIdsOf } from './packing.js';
import { spend } from './read-budget.js';
import { logRows, RecordReader, spanRows } from './records.js';
import { loadFragments, openSession } from './stored-session.js';
import { loadTexts, textSizes } from './texts.js';
import { allSpanHeads, logsOf, sessionOf, spansOf, type TraceKey } from './trace-records.js';
import { assertFitsInMemory } from './whole-reads.js';

/** With no keys given, longer values are left out: they are prompts and results, not facts about the session. */
const SHORT_LENGTH = 1000;
/** Reading a span's request costs about as much as loading this much text. */
const SPAN_BYTES = 5000;

const tracesOf = (sql: Sql, sessionId: string) =>
  sql.all<TraceKey & { span_count: number }>(
    `SELECT t.id, t.trace_id, t.inferred_session_id, t.span_count
     FROM sessions s JOIN fragments f ON f.session = s.id JOIN traces t ON t.id = f.trace
     WHERE s.session_id = ? ORDER BY t.start_ms, t.id`,
    sessionId,
  );

/** Requests are read from the raw records on demand: storing each would grow with the square of a session. */
export async function findCalls(
  sql: Sql,
  sessionId: string,
  options: ReadOptions,
): Promise<RecordedCall[] | null> {
  const session = await openSession(sql, sessionId);
  if (!session) return null;
  const traces = await tracesOf(sql, sessionId);
  for (const { span_count } of traces) spend(sql, span_count * SPAN_BYTES);
  const idOf = new Map(traces.map(({ trace_id, id }) => [trace_id, id]));
  const spans = await spanRows(sql, [...idOf.values()]);
  const logs = await logRows(sql, [...idOf.values()]);
  const textIds = new Set<number>();
  for (const row of [...spans, ...logs]) for (const id of textIdsOf(row)) textIds.add(id);
  const size = [...(await textSizes(sql, textIds)).values()].reduce((sum, each) => sum + each, 0);
  spend(sql, size);
  assertFitsInMemory(size);
  const reader = new RecordReader(await loadTexts(sql, textIds));
  const [spansBy, logsBy] = [groupBy(spans, ({ trace }) => trace), groupBy(logs, ({ trace }) => trace)];

  function recordsOf(traceId: string): Batch {
    const trace = idOf.get(traceId) ?? -1;
    return {
      spans: spansBy.get(trace)?.map((row) => reader.span(traceId, row)) ?? [],
      logs: logsBy.get(trace)?.map((row) => reader.log(row)) ?? [],
    };
  }

  return readCalls(await loadFragments(sql, session.id), recordsOf, options);
}

/** A session's records, earliest first, and within a trace the spans before the logs. */
async function* recordsInOrder(sql: Sql, sessionId: string): AsyncGenerator<Span | LogRecord> {
  for (const trace of await tracesOf(sql, sessionId)) {
    const heads = (await allSpanHeads(sql, trace)).filter((row) => sessionOf(trace, row) === sessionId);
    for await (const [span] of spansOf(
      sql,
      trace,
      heads.map((head) => ({ ...head, resource_attributes: {} })).sort(compareSpans),
    ))
      yield span;
    yield* logsOf(sql, trace, (owner) => owner === sessionId);
  }
}

/** The earliest value of each of these attributes in a session's records or their resources, as text. */
export async function findAttributes(
  sql: Sql,
  sessionId: string,
  keys: string[] | null,
): Promise<Record<string, string>> {
  const found = new Map<string, string>();
  for await (const { attributes, resource_attributes } of recordsInOrder(sql, sessionId)) {
    for (const key of keys ?? Object.keys({ ...attributes, ...resource_attributes })) {
      const source = [attributes, resource_attributes].find((group) => Object.hasOwn(group, key));
      const text = found.has(key) ? '' : toText(source?.[key] ?? '');
      if (text !== '' && (keys || text.length <= SHORT_LENGTH)) found.set(key, text);
    }
    if (keys?.every((key) => found.has(key))) break;
  }
  return Object.fromEntries(found);
}
